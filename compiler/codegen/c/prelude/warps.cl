// For NVIDIA's OpenCL only.
HELPER uint warp_shuffle(uint members, uint value, int place) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(place), "r"(members));
  return value;
}

HELPER int warp_tally(uint members, int condition, uint bits) {
  uint votes;
  __asm__ volatile("{ .reg .pred holds; setp.ne.s32 holds, %1, 0; vote.sync.ballot.b32 %0, holds, %2; }"
                   : "=r"(votes) : "r"(condition), "r"(members));
  return popcount(votes & bits);
}

HELPER void warp_barrier(uint members) { __asm__ volatile("bar.warp.sync %0;" : : "r"(members) : "memory"); }
