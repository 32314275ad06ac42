// OpenCL's atomics. CUDA adds 64-bit integers only as unsigned long long.
template <class T>
HELPER T atomic_add(T* element, T value) {
  return atomicAdd(element, value);
}
HELPER ulong atomic_add(ulong* element, ulong value) { return atomicAdd((unsigned long long*)element, value); }
HELPER long atomic_add(long* element, long value) { return atomic_add((ulong*)element, (ulong)value); }
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_and atomicAnd
#define atomic_or atomicOr
#define atomic_xor atomicXor

// Compare-and-swap on bit patterns. An element narrower than a word swaps the word around it.
HELPER uint compare_swap_narrow(void* element, uint mask, uint expected, uint desired) {
  const uint byte = (ulong)element & 3, shift = 8 * byte;
  uint* word = (uint*)((char*)element - byte);
  uint others = 0;
  for (;;) {
    const uint seen = atomicCAS(word, others | expected << shift, others | desired << shift);
    if ((seen & ~(mask << shift)) == others) return seen >> shift & mask;
    others = seen & ~(mask << shift);
  }
}
#define compare_swap8(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_narrow(array + (i), 0xff, (uchar)(expected), (uchar)(desired))
#define compare_swap16(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_narrow(array + (i), 0xffff, (ushort)(expected), (ushort)(desired))
#define compare_swap32(space, T, array, i, expected, desired) \
  as_##T(atomicCAS((uint*)array + (i), as_uint(expected), as_uint(desired)))
#define compare_swap64(space, T, array, i, expected, desired) \
  as_##T(atomicCAS((unsigned long long*)array + (i), as_ulong(expected), as_ulong(desired)))

// An atomic here would make all threads queue for the one word.
#define atomic_peek(space, word) (*(volatile uint*)(word))
