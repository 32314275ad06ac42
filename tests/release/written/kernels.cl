// OpenCL C 1.2, written by qc. Build it with -cl-fp32-correctly-rounded-divide-sqrt.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define HELPER static inline
#define SELDOM static __attribute__((noinline))

// Quasar's integers wrap, where C's may not overflow; dividing by 0 gives 0; NaN converts to 0.
#define wrap_add(a, b) ((int)((uint)(a) + (uint)(b)))
#define wrap_sub(a, b) ((int)((uint)(a) - (uint)(b)))
#define wrap_mul(a, b) ((int)((uint)(a) * (uint)(b)))
#define wrap_add64(a, b) ((long)((ulong)(a) + (ulong)(b)))
#define wrap_sub64(a, b) ((long)((ulong)(a) - (ulong)(b)))
#define wrap_mul64(a, b) ((long)((ulong)(a) * (ulong)(b)))
#define divisor_traps(T, b) ((b) == 0 || ((T)-1 < 1 && (b) == (T)-1))
#define safe_div(T, a, b) (divisor_traps(T, b) ? (T)((ulong)(a) * (ulong)(b)) : (a) / (b))
#define safe_rem(T, a, b) (divisor_traps(T, b) ? (T)0 : (a) % (b))
#define saturate_to(T, x) (isnan(x) ? (T)0 : convert_##T##_sat(x))
HELPER int wrap_neg(int a) {
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
  // NVIDIA's assembler (13.0, sm_90) drops the sign in max(max(-a, b), c), so it must not see a negation.
  asm("not.b32 %0, %0;" : "+r"(a));
  return wrap_add(a, 1);
#else
  return wrap_sub(0, a);
#endif
}

// Kernel `blur`, from kernels.q:3
//   - `gain` is 2
//   - groups of 4x64 threads
//   - interior split from border
//   - outputs reduced by group
// Parameters (arrays are row-major and must not overlap):
//   0 x: float[x_size0][x_size1][x_size2], read
//   1 y: float[y_size0][y_size1][y_size2], written
//   2 grid0: int, extent 0 of the grid
//   3 grid1: int, extent 1 of the grid
//   4 x_size0: int, extent 0 of x
//   5 x_size1: int, extent 1 of x
//   6 x_size2: int, extent 2 of x
//   7 y_size0: int, extent 0 of y
//   8 y_size1: int, extent 1 of y
//   9 y_size2: int, extent 2 of y
//   10 offset: float
//   11 s_partials: float[groups][1], written
//       the output `s` is column 0 combined by Add
//   12 top_partials: float[groups][1], written
//       the output `top` is column 0 combined by Max
// Launch, with groups = ceil(grid0 / 4.0) * ceil(grid1 / 64.0):
//   one dimension, local size 256, global size groups * 256
__attribute__((reqd_work_group_size(256, 1, 1)))
__kernel void blur_kernel(
    __global const float* restrict x,
    __global float* restrict y,
    const int grid0,
    const int grid1,
    const int x_size0,
    const int x_size1,
    const int x_size2,
    const int y_size0,
    const int y_size1,
    const int y_size2,
    const float offset,
    __global float* restrict s_partials,
    __global float* restrict top_partials) {
  float s;
  float s_lost;
  float top;
  __local float s_shares[256];
  __local float top_shares[256];
  s = 0.0f;
  s_lost = 0.0f;
  top = -INFINITY;
  int thread = (int)get_local_id(0);
  int thread_column = thread & 63;
  int thread_row = thread >> 6;
  int tiles = ((grid1 - 1) >> 6) + 1;
  int group = (int)get_group_id(0);
  int tile1 = (int)((uint)group % tiles);
  int tile0 = (int)((uint)group / tiles);
  int origin0 = tile0 * 4;
  int pos0 = thread_row + origin0;
  int t = wrap_neg(thread_row);
  int origin1 = tile1 * 64;
  int t_2 = (thread_column >> 5) * 32;
  int pos1 = thread_column + origin1;
  bool t_3 = 1 <= t + grid0 - origin0 && 1 <= wrap_neg(thread_column) + grid1 - origin1;
  bool t_4 = thread_row < grid0 - origin0 && t_2 + 31 < grid1 - origin1;
  long t_5 = (long)pos0;
  long t_6 = -t_5;
  long t_7 = -((long)(origin1 + t_2 + 31));
  bool t_8 = (1L <= t_5 && 1L <= t_6 + (long)x_size0) && 2L <= t_7 + (long)x_size1;
  bool t_9 = (t_8 && 3L <= (long)x_size2) && 1L <= t_6 + (long)y_size0;
  bool t_10 = (t_9 && 1L <= t_7 + (long)y_size1) && 3L <= (long)y_size2;
  bool is_interior = t_4 && t_10;
  // 6: top ^^= x[pos[0], pos[1], 1]
  if (is_interior) {
    // 4: y[pos[0], pos[1], 0..2] = gain * (x[pos[0] - 1, pos[1], 0..2] + x[pos[0], pos[1] + 1, 0..2]) + offse...
    int t_11 = wrap_mul(x_size2, x_size1);
    int t_12 = wrap_mul(pos1, x_size2);
    int t_13 = wrap_add(wrap_mul(pos0 - 1, t_11), t_12);
    int t_14 = wrap_mul(pos0, t_11);
    int t_15 = wrap_add(t_14, wrap_mul(pos1 + 1, x_size2));
    float t_16 = (x[t_13 + 1L] + x[t_15 + 1L]) * 2.0f + offset;
    float t_17 = (x[t_13 + 2L] + x[t_15 + 2L]) * 2.0f + offset;
    int t_18 = wrap_add(wrap_mul(pos0, wrap_mul(y_size2, y_size1)), wrap_mul(pos1, y_size2));
    y[t_18] = (x[t_13] + x[t_15]) * 2.0f + offset;
    y[t_18 + 1L] = t_16;
    y[t_18 + 2L] = t_17;
    // 5: s += x[pos[0], pos[1], 0]
    int t_19 = wrap_add(t_12, t_14);
    float t_20 = s;
    float t_21 = x[t_19] + s_lost;
    float t_22 = t_20 + t_21;
    float t_23 = fabs(t_22) < INFINITY ? t_21 - (t_22 - t_20) : 0.0f;
    s = t_22;
    s_lost = t_23;
    // 6: top ^^= x[pos[0], pos[1], 1]
    top = fmax(top, x[t_19 + 1L]);
  } else {
    if (t_3) {
      // 4: y[pos[0], pos[1], 0..2] = gain * (x[pos[0] - 1, pos[1], 0..2] + x[pos[0], pos[1] + 1, 0..2]) + offse...
      int t_24 = pos0 - 1;
      uint t_25 = (uint)x_size0 - 1u;
      uint t_26 = t_25 + t_25;
      uint t_27 = max(t_26, 1u);
      uint t_28 = (uint)(t_24 < 0 ? t - origin0 + 1 : t_24) % t_27;
      uint t_29 = (uint)x_size1 - 1u;
      uint t_30 = t_29 + t_29;
      uint t_31 = max(t_30, 1u);
      uint t_32 = (uint)pos1 % t_31;
      int t_33 = wrap_mul(x_size2, x_size1);
      int t_34 = wrap_mul((int)min(t_32, t_30 - t_32), x_size2);
      int t_35 = wrap_add(wrap_mul((int)min(t_28, t_26 - t_28), t_33), t_34);
      uint t_36 = (uint)x_size2 - 1u;
      uint t_37 = t_36 + t_36;
      uint t_38 = max(t_37, 1u);
      uint t_39 = 1u % t_38;
      int t_40 = (int)min(t_39, t_37 - t_39);
      uint t_41 = 2u % t_38;
      int t_42 = (int)min(t_41, t_37 - t_41);
      uint t_43 = (uint)pos0 % t_27;
      uint t_44 = (uint)(pos1 + 1) % t_31;
      int t_45 = wrap_mul((int)min(t_43, t_26 - t_43), t_33);
      int t_46 = wrap_mul((int)min(t_44, t_30 - t_44), x_size2);
      float t_47 = x[wrap_add(t_35, t_40)] + x[wrap_add(wrap_add(t_40, t_45), t_46)];
      float t_48 = x[wrap_add(t_35, t_42)] + x[wrap_add(wrap_add(t_42, t_45), t_46)];
      float t_49 = (x[t_35] + x[wrap_add(t_45, t_46)]) * 2.0f + offset;
      float t_50 = t_47 * 2.0f + offset;
      float t_51 = t_48 * 2.0f + offset;
      bool t_52 = pos0 < y_size0 && pos1 < y_size1;
      if (t_52) {
        int t_53 = wrap_add(wrap_mul(pos0, wrap_mul(y_size2, y_size1)), wrap_mul(pos1, y_size2));
        y[t_53] = t_49;
      }
      if (t_52 && 1 < y_size2) {
        int t_54 = wrap_add(wrap_mul(pos0, wrap_mul(y_size2, y_size1)), wrap_mul(pos1, y_size2));
        y[t_54 + 1L] = t_50;
      }
      if (t_52 && 2 < y_size2) {
        int t_55 = wrap_add(wrap_mul(pos0, wrap_mul(y_size2, y_size1)), wrap_mul(pos1, y_size2));
        y[t_55 + 2L] = t_51;
      }
      // 5: s += x[pos[0], pos[1], 0]
      float t_56 = s;
      float t_57 = x[wrap_add(t_34, t_45)] + s_lost;
      float t_58 = t_56 + t_57;
      float t_59 = fabs(t_58) < INFINITY ? t_57 - (t_58 - t_56) : 0.0f;
      s = t_58;
      s_lost = t_59;
      // 6: top ^^= x[pos[0], pos[1], 1]
      top = fmax(top, x[wrap_add(wrap_add(t_34, t_40), t_45)]);
    }
  }
  s_shares[thread] = s + s_lost;
  top_shares[thread] = top;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  bool t_60 = thread < 16;
  if (t_60) {
    int t_61 = (thread >> 4) * 256 + (thread & 15);
    float t_62 = 0.0f;
    float t_63 = 0.0f;
    for (int i = 0; i <= 15; ++i) {
      float t_64 = s_shares[t_61 + i * 16] + t_63;
      float t_65 = t_62 + t_64;
      const float next = fabs(t_65) < INFINITY ? t_64 - (t_65 - t_62) : 0.0f;
      t_62 = t_65;
      t_63 = next;
    }
    s_shares[t_61] = t_62 + t_63;
  }
  if (t_60) {
    int t_66 = (thread >> 4) * 256 + (thread & 15);
    float t_67 = -INFINITY;
    for (int i_2 = 0; i_2 <= 15; ++i_2) {
      t_67 = fmax(t_67, top_shares[t_66 + i_2 * 16]);
    }
    top_shares[t_66] = t_67;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  bool t_68 = thread < 1;
  if (t_68) {
    int t_69 = thread * 256;
    float t_70 = 0.0f;
    float t_71 = 0.0f;
    for (int i_3 = 0; i_3 <= 15; ++i_3) {
      float t_72 = s_shares[t_69 + i_3] + t_71;
      float t_73 = t_70 + t_72;
      const float next_2 = fabs(t_73) < INFINITY ? t_72 - (t_73 - t_70) : 0.0f;
      t_70 = t_73;
      t_71 = next_2;
    }
    s_partials[wrap_add(thread, group)] = t_70 + t_71;
  }
  if (t_68) {
    int t_74 = thread * 256;
    float t_75 = -INFINITY;
    for (int i_4 = 0; i_4 <= 15; ++i_4) {
      t_75 = fmax(t_75, top_shares[t_74 + i_4]);
    }
    top_partials[wrap_add(thread, group)] = t_75;
  }
}

// Kernel `count`, from kernels.q:9
//   - groups of 256 threads
//   - interior split from border
// Parameters (arrays are row-major and must not overlap):
//   0 x: uchar[x_size0], read
//   1 bins: int[bins_size0], read and written
//   2 grid0: int, extent 0 of the grid
//   3 x_size0: int, extent 0 of x
//   4 bins_size0: int, extent 0 of bins
//   5 report_counters: uint[3], zeros; afterwards word 1 counts errors and word 2 printed lines
//   6 faults: long[4096][3], a row for each error: rank, site, values; the least rank counts
// Launch, with groups = ceil(grid0 / 256.0):
//   one dimension, local size 256, global size groups * 256
__attribute__((reqd_work_group_size(256, 1, 1)))
__kernel void count_kernel(
    __global const uchar* restrict x,
    __global int* restrict bins,
    const int grid0,
    const int x_size0,
    const int bins_size0,
    __global uint* restrict report_counters,
    __global long* restrict faults) {
  int group = (int)get_group_id(0);
  int t = group * 256;
  int t_2 = min(grid0 - t, 256);
  int thread = (int)get_local_id(0);
  bool t_3 = thread + 1 <= t_2;
  bool t_4 = 1L <= -((long)(t + 255)) + (long)x_size0 && 256L <= (long)bins_size0;
  bool is_interior = 256 <= t_2 && t_4;
  // 10: bins[x[pos]] += 1
  if (is_interior) {
    int pos = t + thread;
    atomic_add(&bins[(int)x[pos]], 1);
  } else {
    if (t_3) {
      int pos_2 = t + thread;
      int t_5;
      if (pos_2 < x_size0) {
        t_5 = (int)x[pos_2];
      } else {
        t_5 = 0;
      }
      if (t_5 < bins_size0) {
        atomic_add(&bins[t_5], 1);
      } else {
        long t_6 = (long)pos_2;
        uint t_7 = ~((uint)pos_2);
        const uint t_8 = atomic_max(&report_counters[0], t_7);
        if (t_8 < t_7) {
          const uint t_9 = atomic_add(&report_counters[1], 1u);
          int t_10 = (int)(t_9 & 4095u) * 3;
          faults[t_10] = t_6;
          faults[t_10 + 1L] = 2L;
          faults[t_10 + 2L] = (long)t_5;
        }
      }
    }
  }
}

// Kernel `search`, from kernels.q:13
//   - groups of 128 threads
//   - outputs reduced by group
// Parameters (arrays are row-major and must not overlap):
//   0 x: float[x_size0], read
//   1 grid0: int, extent 0 of the grid
//   2 x_size0: int, extent 0 of x
//   3 found_partials: long[groups][2], written
//       the output `found` is column 0 combined by Max
//       the output `found` is column 1 combined by Max
//   4 n_partials: int[groups][2], written
//       the output `n` is column 0 combined by Add
//       the output `n` is column 1 combined by Add
//   5 report_counters: uint[3], zeros; afterwards word 1 counts errors and word 2 printed lines
//   6 prints: long[1398101][3], a row for each printed line: rank, site, values
// Launch, with groups = ceil(grid0 / 128.0):
//   one dimension, local size 128, global size groups * 128
__attribute__((reqd_work_group_size(128, 1, 1)))
__kernel void search_kernel(
    __global const float* restrict x,
    const int grid0,
    const int x_size0,
    __global long* restrict found_partials,
    __global int* restrict n_partials,
    __global uint* report_counters,
    __global long* restrict prints) {
  long found;
  long found_2;
  int n;
  int n_2;
  __local long found_shares[256];
  __local int n_shares[256];
  found = (-9223372036854775807L - 1);
  found_2 = (-9223372036854775807L - 1);
  n = 0;
  n_2 = 0;
  int group = (int)get_group_id(0);
  int t = wrap_mul(group, 128);
  int thread = (int)get_local_id(0);
  // 13: function [found:double, n:ivec2] = __kernel__ search(x:vec, pos:int)
  if (thread + 1 <= min(grid0 - t, 128)) {
    int pos = t + thread;
    // 14: if x[pos] < 0
    float t_2;
    if (pos < x_size0) {
      t_2 = x[pos];
    } else {
      t_2 = 0.0f;
    }
    double found_3;
    bool t_3;
    if (t_2 < 0.0f) {
      // 15: found = double(x[pos]) / 3
      double found_4 = (double)t_2 / 3.0;
      // 16: print "100% "at "", pos
      const uint t_4 = atomic_add(&report_counters[2], 1u);
      if (t_4 < 1398101u) {
        int t_5 = wrap_mul((int)t_4, 3);
        long t_6 = (long)pos;
        prints[t_5] = t_6;
        prints[t_5 + 1L] = 3L;
        prints[t_5 + 2L] = t_6;
      }
      found_3 = found_4;
      t_3 = true;
    } else {
      found_3 = 0.0;
      t_3 = false;
    }
    // 18: n += [1, pos]
    n = wrap_add(n, 1);
    n_2 = wrap_add(pos, n_2);
    // 13: function [found:double, n:ivec2] = __kernel__ search(x:vec, pos:int)
    long t_7 = (long)pos;
    if (t_3) {
      ulong t_8 = as_ulong(found_3);
      long t_9 = t_7 * 4294967296L;
      found = max(found, t_9 + (long)(uint)t_8);
      found_2 = max(found_2, t_9 + (long)(uint)(t_8 >> 32UL));
    }
  }
  found_shares[thread] = found;
  found_shares[thread + 128] = found_2;
  n_shares[thread] = n;
  n_shares[thread + 128] = n_2;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  bool t_10 = thread < 32;
  if (t_10) {
    int t_11 = (thread >> 4) * 128 + (thread & 15);
    long t_12 = (-9223372036854775807L - 1);
    for (int i = 0; i <= 7; ++i) {
      t_12 = max(t_12, found_shares[t_11 + i * 16]);
    }
    found_shares[t_11] = t_12;
  }
  if (t_10) {
    int t_13 = (thread >> 4) * 128 + (thread & 15);
    int t_14 = 0;
    for (int i_2 = 0; i_2 <= 7; ++i_2) {
      t_14 = wrap_add(t_14, n_shares[t_13 + i_2 * 16]);
    }
    n_shares[t_13] = t_14;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  bool t_15 = thread < 2;
  if (t_15) {
    int t_16 = thread * 128;
    long t_17 = (-9223372036854775807L - 1);
    for (int i_3 = 0; i_3 <= 15; ++i_3) {
      t_17 = max(t_17, found_shares[t_16 + i_3]);
    }
    found_partials[wrap_add(wrap_mul(group, 2), thread)] = t_17;
  }
  if (t_15) {
    int t_18 = thread * 128;
    int t_19 = 0;
    for (int i_4 = 0; i_4 <= 15; ++i_4) {
      t_19 = wrap_add(t_19, n_shares[t_18 + i_4]);
    }
    n_partials[wrap_add(wrap_mul(group, 2), thread)] = t_19;
  }
}

// Kernel `reverse`, from kernels.q:21
//   - a group for each block of [256]
// Parameters (arrays are row-major and must not overlap):
//   0 x: float[x_size0], read and written
//   1 x_size0: int, extent 0 of x
// Launch, with groups = ceil(grid0 / 256.0):
//   one dimension, local size 256, global size groups * 256
__attribute__((reqd_work_group_size(256, 1, 1)))
__kernel void reverse_kernel(
    __global float* x,
    const int x_size0) {
  __local float tile[256];
  int thread = (int)get_local_id(0);
  int group = (int)get_group_id(0);
  int pos = thread + group * 256;
  // 23: tile[blkpos] = x[pos]
  bool t = pos < x_size0;
  float t_2;
  if (t) {
    t_2 = x[pos];
  } else {
    t_2 = 0.0f;
  }
  tile[thread] = t_2;
  // 24: syncthreads
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  // 25: x[pos] = tile[blkdim - 1 - blkpos]
  float t_3 = tile[wrap_neg(thread) + 255];
  if (t) {
    x[pos] = t_3;
  }
}
