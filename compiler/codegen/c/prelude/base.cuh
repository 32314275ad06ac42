// OpenCL's names for types and conversions.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#define HELPER static __device__ __forceinline__
#define SELDOM static __device__ __attribute__((noinline))

template <class To, class From>
HELPER To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#define as_int with_bits_of<int>
#define as_uint with_bits_of<uint>
#define as_long with_bits_of<long>
#define as_ulong with_bits_of<ulong>
#define as_float with_bits_of<float>
#define as_double with_bits_of<double>

#define convert_int_sat(x) (sizeof(x) == 4 ? __float2int_rz(x) : __double2int_rz(x))
#define convert_uint_sat(x) (sizeof(x) == 4 ? __float2uint_rz(x) : __double2uint_rz(x))
#define convert_long_sat(x) (long)(sizeof(x) == 4 ? __float2ll_rz(x) : __double2ll_rz(x))
#define convert_ulong_sat(x) (ulong)(sizeof(x) == 4 ? __float2ull_rz(x) : __double2ull_rz(x))
