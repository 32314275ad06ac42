//: uchar
typedef unsigned char uchar;

//: ushort
typedef unsigned short ushort;

//: uint
typedef unsigned int uint;

//: ulong
typedef unsigned long ulong;

//: INFINITY NAN
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif

//: with_bits_of
template <class To, class From>
HELPER To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

//: as_int
#define as_int with_bits_of<int>

//: as_uint
#define as_uint with_bits_of<uint>

//: as_long
#define as_long with_bits_of<long>

//: as_ulong
#define as_ulong with_bits_of<ulong>

//: as_float
#define as_float with_bits_of<float>

//: as_double
#define as_double with_bits_of<double>

//: convert_int_sat
#define convert_int_sat(x) (sizeof(x) == 4 ? __float2int_rz(x) : __double2int_rz(x))

//: convert_uint_sat
#define convert_uint_sat(x) (sizeof(x) == 4 ? __float2uint_rz(x) : __double2uint_rz(x))

//: convert_long_sat
#define convert_long_sat(x) (long)(sizeof(x) == 4 ? __float2ll_rz(x) : __double2ll_rz(x))

//: convert_ulong_sat
#define convert_ulong_sat(x) (ulong)(sizeof(x) == 4 ? __float2ull_rz(x) : __double2ull_rz(x))

//: atomic_add
// CUDA adds 64-bit integers only as unsigned long long.
template <class T>
HELPER T atomic_add(T* element, T value) {
  return atomicAdd(element, value);
}
HELPER ulong atomic_add(ulong* element, ulong value) { return atomicAdd((unsigned long long*)element, value); }
HELPER long atomic_add(long* element, long value) { return atomic_add((ulong*)element, (ulong)value); }

//: atomic_min
#define atomic_min atomicMin

//: atomic_max
#define atomic_max atomicMax

//: atomic_and
#define atomic_and atomicAnd

//: atomic_or
#define atomic_or atomicOr

//: atomic_xor
#define atomic_xor atomicXor

//: compare_swap_narrow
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

//: compare_swap8
#define compare_swap8(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_narrow(array + (i), 0xff, (uchar)(expected), (uchar)(desired))

//: compare_swap16
#define compare_swap16(space, T, array, i, expected, desired) \
  (int)(T)compare_swap_narrow(array + (i), 0xffff, (ushort)(expected), (ushort)(desired))

//: compare_swap32
#define compare_swap32(space, T, array, i, expected, desired) \
  with_bits_of<T>(atomicCAS((uint*)array + (i), as_uint(expected), as_uint(desired)))

//: compare_swap64
#define compare_swap64(space, T, array, i, expected, desired) \
  with_bits_of<T>(atomicCAS((unsigned long long*)array + (i), as_ulong(expected), as_ulong(desired)))

//: atomic_peek
// An atomic here would make all threads queue for the one word.
#define atomic_peek(space, word) (*(volatile uint*)(word))

//: warp_shuffle
#define warp_shuffle(members, value, place) __shfl_sync(members, value, place)

//: warp_tally
#define warp_tally(members, condition, bits) __popc(__ballot_sync(members, condition) & (bits))

//: warp_barrier
#define warp_barrier(members) __syncwarp(members)
