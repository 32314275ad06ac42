//: double double2
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

//: compare_swap8 compare_swap16
// Compare-and-swap on bit patterns. An element narrower than a word swaps the word around it.
#define DEFINE_COMPARE_SWAP(space)                                                                       \
  static inline uint compare_swap_##space##_narrow(volatile space void* base, long byte, uint mask,      \
                                                   uint expected, uint desired) {                        \
    volatile space uint* word = (volatile space uint*)base + (byte >> 2);                                \
    const uint shift = 8 * (uint)(byte & 3);                                                             \
    uint others = 0;                                                                                     \
    for (;;) {                                                                                           \
      const uint seen = atomic_cmpxchg(word, others | expected << shift, others | desired << shift);     \
      if ((seen & ~(mask << shift)) == others) return seen >> shift & mask;                              \
      others = seen & ~(mask << shift);                                                                  \
    }                                                                                                    \
  }
DEFINE_COMPARE_SWAP(__global)
DEFINE_COMPARE_SWAP(__local)

//: compare_swap8
#define compare_swap8(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_##space##_narrow(array, i, 0xff, (uchar)(expected), (uchar)(desired))

//: compare_swap16
#define compare_swap16(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_##space##_narrow(array, 2L * (i), 0xffff, (ushort)(expected), (ushort)(desired))

//: compare_swap32
#define compare_swap32(space, T, array, i, expected, desired) \
  as_##T(atomic_cmpxchg((volatile space uint*)array + (i), as_uint(expected), as_uint(desired)))

//: compare_swap64
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define compare_swap64(space, T, array, i, expected, desired) \
  as_##T(atom_cmpxchg((volatile space ulong*)array + (i), as_ulong(expected), as_ulong(desired)))

//: atomic_peek
// Reads a word that atomics change. An atomic here would make all threads queue; only a race checker wants one.
#ifdef QC_CHECKS_RACES
#define atomic_peek(space, word) atomic_or(word, 0u)
#else
#define atomic_peek(space, word) (*(volatile space uint*)(word))
#endif

//: warp_shuffle
// For NVIDIA's OpenCL only.
HELPER uint warp_shuffle(uint members, uint value, int place) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(place), "r"(members));
  return value;
}

//: warp_tally
// For NVIDIA's OpenCL only.
HELPER int warp_tally(uint members, int condition, uint bits) {
  uint votes;
  __asm__ volatile("{ .reg .pred holds; setp.ne.s32 holds, %1, 0; vote.sync.ballot.b32 %0, holds, %2; }"
                   : "=r"(votes) : "r"(condition), "r"(members));
  return popcount(votes & bits);
}

//: warp_barrier
// For NVIDIA's OpenCL only.
HELPER void warp_barrier(uint members) { __asm__ volatile("bar.warp.sync %0;" : : "r"(members) : "memory"); }
