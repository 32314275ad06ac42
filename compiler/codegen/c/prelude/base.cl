#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define HELPER static inline
#define SELDOM static __attribute__((noinline))
