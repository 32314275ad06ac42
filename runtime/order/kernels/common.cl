// What all kernels here share. They are written in what CUDA C and OpenCL C have in common, and gpu.cpp puts
// these definitions before them:
//   Bits, Key      an element as it is stored, and the register for its key
//   Element        its own type; Result, that of the results
//   SIGN, IS_FLOAT how to make a key: see keys.h
//   THREADS, ITEMS the size of a group, and how many items each thread holds
//   WANTS_ORDER, WANTS_QUANTILE, IS_STRIDED
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, 2)
#define HELPER static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define sync_group() __syncthreads()
#define atomic_add atomicAdd
#define popcount __popc
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define THREAD ((uint)get_local_id(0))
#define GROUP ((uint)get_group_id(0))
#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)
// PoCL crashes if a kernel's shared arrays reach a function that is left out of line.
#define HELPER static inline __attribute__((always_inline))
#endif
#define UNROLLED _Pragma("unroll")

// Runs the statement for each item i of a thread that is inside the line. Only a tile at its end has to look.
#define EACH_ITEM(is_full, is_inside, statement)                   \
  if (is_full) {                                             \
    UNROLLED for (int i = 0; i < ITEMS; ++i) { statement; } \
  } else {                                                   \
    UNROLLED for (int i = 0; i < ITEMS; ++i) {               \
      if (is_inside) { statement; }                        \
    }                                                        \
  }

#define TILE (THREADS * ITEMS)
#define KEY_BITS (8 * (int)sizeof(Bits))
#define GREATEST (~(Key)0)
#define DIGITS 256

#if IS_FLOAT
#define OTHERS (SIGN - 1)
#define INFINITE_BITS ((Key)(KEY_BITS == 32 ? 0x7F800000UL : 0x7FF0000000000000UL))
HELPER Key key_of(Key bits) {
  if (WANTS_ORDER && bits == SIGN) return SIGN;
  return (bits & OTHERS) > INFINITE_BITS ? GREATEST : bits ^ ((bits & SIGN) != 0 ? GREATEST : SIGN);
}
HELPER Bits bits_of(Key key) { return key ^ ((key & SIGN) != 0 ? SIGN : GREATEST); }
#else
HELPER Key key_of(Key bits) { return bits ^ SIGN; }
HELPER Bits bits_of(Key key) { return (Bits)(key ^ SIGN); }
#endif

HELPER uint digit_of(Key key, uint shift) { return (uint)(key >> shift) & (DIGITS - 1); }

// Where a line starts in an array of [before, length, after].
HELPER uint start_of(uint line, uint length, uint after) {
  return IS_STRIDED ? line / after * length * after + line % after : line * length;
}

#if WANTS_QUANTILE
HELPER Element element_of(Key key) {
  union {
    Bits bits;
    Element element;
  } both;
  both.bits = bits_of(key);
  return both.element;
}

// Doubles hold the sum of two narrower numbers, and 64-bit integers go in halves. So medians round as on the host.
HELPER Result between(Key lower, Key upper, double fraction) {
  const double low = (double)element_of(lower);
  const double high = (double)element_of(upper);
  if (low == high) return (Result)high;
  if (fraction == 0.5 && KEY_BITS == 64 && IS_FLOAT && !isinf(low + high)) return (Result)((low + high) / 2);
  if (KEY_BITS < 64 || IS_FLOAT || SIGN == 0) return (Result)((1 - fraction) * low + fraction * high);
  const long a = (long)element_of(lower);
  const long b = (long)element_of(upper);
  const double tops = (1 - fraction) * (double)(a >> 32) + fraction * (double)(b >> 32);
  return (Result)(tops * 4294967296.0 + ((1 - fraction) * (double)(uint)a + fraction * (double)(uint)b));
}
#endif
