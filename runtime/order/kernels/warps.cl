// What 32 adjacent threads do together. NVIDIA's GPUs have instructions for it, which CUDA and OpenCL both
// reach by PTX. Others go through shared memory. All threads of a group must call these alike, with `room` for
// THREADS words.
#define WARPS (THREADS / 32)
#define WARP (THREAD / 32)
#define LANE (THREAD % 32)

#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
HELPER void sync_warp() { asm volatile("bar.warp.sync -1;" ::: "memory"); }

HELPER uint lanes_with_same_digit(uint digit, LOCAL uint* room) {
  uint same = ~0U;
  UNROLLED for (uint bit = 1; bit < DIGITS; bit *= 2) {
    uint agree;
    asm volatile(
        "{ .reg .pred is_set;"
        "  setp.ne.u32 is_set, %1, 0;"
        "  vote.sync.ballot.b32 %0, is_set, -1;"
        "  @!is_set not.b32 %0, %0; }"
        : "=r"(agree)
        : "r"(digit & bit));
    same &= agree;
  }
  return same;
}

HELPER uint sum_up_to_lane(uint value, LOCAL uint* room) {
  UNROLLED for (uint distance = 1; distance < 32; distance *= 2) {
    uint earlier;
    asm volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(earlier) : "r"(value), "r"(distance));
    if (LANE >= distance) value += earlier;
  }
  return value;
}
#else
HELPER void sync_warp() { sync_group(); }

// Compares with four lanes at a time: the top bit of a byte of `equal` says that it is 0 in `differences`.
HELPER uint lanes_with_same_digit(uint digit, LOCAL uint* room) {
  ((LOCAL uchar*)room)[THREAD] = (uchar)digit;
  sync_group();
  uint same = 0;
  UNROLLED for (uint word = 0; word < 8; ++word) {
    const uint differences = room[8 * WARP + word] ^ digit * 0x01010101U;
    const uint equal = ~(((differences & 0x7F7F7F7FU) + 0x7F7F7F7FU) | differences) & 0x80808080U;
    same |= equal * 0x00204081U >> 28 << 4 * word;
  }
  sync_group();
  return same;
}

HELPER uint sum_up_to_lane(uint value, LOCAL uint* room) {
  room[THREAD] = value;
  sync_group();
  for (uint lane = 0; lane < LANE; ++lane) value += room[32 * WARP + lane];
  sync_group();
  return value;
}
#endif

// The sum of the values of all earlier threads of the group.
HELPER uint sum_before_thread(uint value, LOCAL uint* room) {
  uint sum = sum_up_to_lane(value, room);
  if (LANE == 31) room[WARP] = sum;
  sync_group();
  UNROLLED for (uint warp = 0; warp + 1 < WARPS; ++warp) sum += warp < WARP ? room[warp] : 0;
  sync_group();
  return sum - value;
}
