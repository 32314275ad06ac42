% Elementwise functions

%% abs(x)
%% sign(x)
% The magnitude, also of a complex value; and -1, 0 or 1. Like all in this group they take numbers and arrays,
% repeat dimensions of extent 1, and work in kernels.
%
%     > print abs([-2, 3]), abs(3 + 4i), sign([-2, 0, 5])
%     [2,3] 5 [-1,0,1]

%% min(a[, b])
%% max(a[, b])
% The lesser or greater of two values; with one argument, the least or greatest of all its elements. NaN is
% ignored unless there is nothing else. `mindim` and `maxdim` work along a dimension.
%
%     > print min([4, 1, 7], 3), max([4, nan, 7])
%     [3,1,3] 7

%% clamp(x[, low], high)
%% saturate(x)
% Limits `x` to `low..high`, where `low` is 0 by default; and to 0..1.
%
%     > print clamp([-5, 3, 9], 4), saturate([-1, 0.5, 2])
%     [0,3,4] [0,0.5,1]

%% lerp(a, b, t)
% The value at fraction `t` of the way from `a` to `b`.
%
%     > print lerp(10, 20, 0.25)
%     12.5

%% sqrt(x)
%% rsqrt(x)
%% pow(x, y)
% The square root, its reciprocal, and `x .^ y`. A real argument outside the domain gives NaN.
%
%     > print sqrt(16), rsqrt(16), pow(-2, 3), sqrt(-1)
%     4 0.25 -8 nan

%% exp(x)
%% exp2(x)
%% log(x)
%% log2(x)
%% log10(x)
% Powers and logarithms to the bases e, 2 and 10.
%
%     > print exp(1), exp2(3), log(1), log2(8), log10(100)
%     2.718282 8 0 3 2

%% sin(x)
%% cos(x)
%% tan(x)
%% asin(x)
%% acos(x)
%% atan(x)
%% atan2(y, x)
% The trigonometric functions and their inverses, in radians.
%
%     > printf("%.3f", [sin(1), cos(1), tan(1), asin(1), acos(1), atan(1), atan2(1, -1)])
%     [0.841,0.540,1.557,1.571,0.000,0.785,2.356]

%% sinh(x)
%% cosh(x)
%% tanh(x)
%% erf(x)
% The hyperbolic functions and the error function.
%
%     > printf("%.3f", [sinh(1), cosh(1), tanh(1), erf(1)])
%     [1.175,1.543,0.762,0.843]

%% floor(x)
%% ceil(x)
%% round(x)
%% frac(x)
% The whole value below, above or nearest (halves go away from zero), and the fractional part.
%
%     > print floor(-1.5), ceil(-1.5), round(2.5), frac(2.25)
%     -2 -1 3 0.25

%% mod(a, b)
%% periodize(i, n)
%% mirror_ext(i, n)
% The remainder with the sign of `a`; and the index in `0..n-1` that `'circular` or `'mirror` reads for `i`.
%
%     > print mod(-1, 4), periodize(-1, 4), mirror_ext(-1, 4)
%     -1 3 1

%% idiv(a, b)
% The floor of the quotient as an integer, like Python's `//`; 0 where `b` is 0. It is exact for integers of any
% size. So are `floor(a/b)`, `ceil(a/b)`, `int(a/b)` and an index `a/b`, though the first two give a `scalar`.
%
%     > print idiv(7, 2), idiv(-7, 2), idiv(2000000001, 7)
%     3 -4 285714285

%% nextpow2(x)
% The least power of two that is not below `x`: the power itself, not its exponent. It is an `int64` where an
% `int` is too small.
%
%     > print nextpow2(65)
%     128

%% isnan(x)
%% isinf(x)
%% isfinite(x)
% Whether a value is NaN, infinite, or neither.
%
%     > x = [nan, inf, 1]
%     > print isnan(x), isinf(x), isfinite(x)
%     [1,0,0] [0,1,0] [0,0,1]

%% complex(re[, im])
%% real(z)
%% imag(z)
%% conj(z)
%% angle(z)
% A complex value from its parts, those parts, the conjugate and the phase.
%
%     > z = complex(3, 4)
%     > print real(z), imag(z), conj(z), angle(1i)
%     3 4 3-4i 1.570796

%% and(a, b)
%% or(a, b)
%% xor(a, b)
%% not(a)
%% shl(a, n)
%% shr(a, n)
% Operations on the bits of integers. For logic use `&&`, `||` and `!`.
%
%     > print and(6, 3), or(6, 3), xor(6, 3), not(0), shl(1, 4), shr(16, 2)
%     2 7 5 -1 16 4

%% scalar(x)
%% float(x)
%% single(x)
%% double(x)
% Converts to `scalar` (both of the first two), to 32 bits or to 64 bits.
%
%     > print type(scalar(1)), type(float(1)), single(0.5), type(double(1))
%     scalar scalar 0.5 double

%% int(x)
%% int32(x)
% Converts to `int`: truncates, saturates, and gives 0 for NaN.
%
%     > print int(-2.9), int32(1e20)
%     -2 2147483647

%% int8(x)
%% int16(x)
%% int64(x)
%% uint8(x)
%% uint16(x)
%% uint32(x)
%% uint64(x)
% Converts to that integer type: rounds, saturates, and gives 0 for NaN.
%
%     > print int8(200), int16(-2.6), int64(2.5), uint8(300), uint16(-1), uint32(nan), uint64(7)
%     127 -3 3 255 0 0 7
