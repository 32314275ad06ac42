// x / d, correctly rounded, for a constant d with the rounded reciprocal r. The remainder is exact unless the
// quotient is tiny, and NaN if that is not finite.
SELDOM float divide_slowly(float x, float d) { return x == 0 ? x * d : x / d; }
HELPER float divide_by(float x, float d, float r) {
  const float estimate = x * r;
  const float quotient = fma(fma(-d, estimate, x), r, estimate);
  return fabs(quotient) >= 1e-18f ? quotient : divide_slowly(x, d);
}
