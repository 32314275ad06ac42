//: wrap_add
#define wrap_add(a, b) ((int)((uint)(a) + (uint)(b)))  // Wraps, where C's + may not overflow.

//: wrap_sub
#define wrap_sub(a, b) ((int)((uint)(a) - (uint)(b)))  // Wraps, where C's - may not overflow.

//: wrap_mul
#define wrap_mul(a, b) ((int)((uint)(a) * (uint)(b)))  // Wraps, where C's * may not overflow.

//: wrap_add64
#define wrap_add64(a, b) ((long)((ulong)(a) + (ulong)(b)))  // Wraps, where C's + may not overflow.

//: wrap_sub64
#define wrap_sub64(a, b) ((long)((ulong)(a) - (ulong)(b)))  // Wraps, where C's - may not overflow.

//: wrap_mul64
#define wrap_mul64(a, b) ((long)((ulong)(a) * (ulong)(b)))  // Wraps, where C's * may not overflow.

//: wrap_neg
HELPER int wrap_neg(int a) {
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
  // NVIDIA's assembler (13.0, sm_90) drops the sign in max(max(-a, b), c), so it must not see a negation.
  asm("not.b32 %0, %0;" : "+r"(a));
  return (int)((uint)a + 1u);
#else
  return (int)(0u - (uint)a);
#endif
}

//: wrap_abs
HELPER int wrap_abs(int a) { return max(a, wrap_neg(a)); }

//: divisor_traps
// C's division traps on a divisor of 0, and on the least integer divided by -1.
#define divisor_traps(T, b) ((b) == 0 || ((T)-1 < 1 && (b) == (T)-1))

//: safe_div
#define safe_div(T, a, b) (divisor_traps(T, b) ? (T)((ulong)(a) * (ulong)(b)) : (a) / (b))

//: safe_rem
#define safe_rem(T, a, b) (divisor_traps(T, b) ? (T)0 : (a) % (b))

//: to_int
#define to_int(x) (isnan(x) ? (int)0 : convert_int_sat(x))  // Truncates and saturates.

//: to_uint
#define to_uint(x) (isnan(x) ? (uint)0 : convert_uint_sat(x))  // Truncates and saturates.

//: to_long
#define to_long(x) (isnan(x) ? (long)0 : convert_long_sat(x))  // Truncates and saturates.

//: to_ulong
#define to_ulong(x) (isnan(x) ? (ulong)0 : convert_ulong_sat(x))  // Truncates and saturates.

//: inside
// Whether 0 <= i < n.
HELPER bool inside(int i, int n) { return (uint)i < (uint)n; }

//: mirror
// The index that 'mirror reads for i, among n elements: 2 1 | 0 1 2 3 | 2 1
HELPER int mirror(int i, int n) {
  uint period = 2u * (uint)(n - 1);
  uint magnitude = min((uint)i, 0u - (uint)i);
  uint phase = magnitude % max(period, 1u);
  return (int)min(phase, period - phase);
}

//: symmetric
// The index that 'symmetric reads for i, among n elements: 1 0 | 0 1 2 3 | 3 2
HELPER int symmetric(int i, int n) {
  uint period = 2u * (uint)n;
  uint phase = (uint)(i < 0 ? ~i : i) % period;
  return (int)min(phase, period - 1u - phase);
}

//: circular
// The index that 'circular reads for i, among n elements: 2 3 | 0 1 2 3 | 0 1
HELPER int circular(int i, int n) {
  int phase = (int)((uint)(i < 0 ? ~i : i) % (uint)n);
  return i < 0 ? n - 1 - phase : phase;
}

//: clamped
// The index that 'clamped reads for i, among n elements: 0 0 | 0 1 2 3 | 3 3
HELPER int clamped(int i, int n) { return max(min(i, n - 1), 0); }

//: lost_in_sum
// What rounding takes from total + term. Adding it to the next term keeps a long sum accurate (Kahan).
HELPER float lost_in_sum(float total, float term) {
  float sum = total + term;
  return fabs(sum) < INFINITY ? term - (sum - total) : 0.0f;
}

//: divide_by divide_slowly
// x / d, correctly rounded, for a constant d with the rounded reciprocal r. The remainder is exact unless the
// quotient is tiny, and NaN if that is not finite.
SELDOM float divide_slowly(float x, float d) { return x == 0 ? x * d : x / d; }
HELPER float divide_by(float x, float d, float r) {
  const float estimate = x * r;
  const float quotient = fma(fma(-d, estimate, x), r, estimate);
  return fabs(quotient) >= 1e-18f ? quotient : divide_slowly(x, d);
}
