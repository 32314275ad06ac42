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

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define compare_swap8(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_##space##_narrow(array, i, 0xff, (uchar)(expected), (uchar)(desired))
#define compare_swap16(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_##space##_narrow(array, 2L * (i), 0xffff, (ushort)(expected), (ushort)(desired))
#define compare_swap32(space, T, array, i, expected, desired) \
  as_##T(atomic_cmpxchg((volatile space uint*)array + (i), as_uint(expected), as_uint(desired)))
#define compare_swap64(space, T, array, i, expected, desired) \
  as_##T(atom_cmpxchg((volatile space ulong*)array + (i), as_ulong(expected), as_ulong(desired)))
