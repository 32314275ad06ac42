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
