% Large arrays go to cuFFT and cuBLAS on CUDA, and to FFTW and OpenBLAS elsewhere.
%tolerance 1e-4

% The spectrum of a spike of height h at [i,j] is h * exp(-2i*pi*(i*k/300 + j*l/250)).
x = zeros(300, 250, 3)
x[25, 0, 1] = 2
x[0, 25, 2] = 3
f = fft2(x)
print abs(f[7, 9, 0]), real(f[1, 5, 1]), imag(f[1, 5, 1]), real(f[8, 1, 2]), imag(f[8, 1, 2])
%> 0.0 1.732051 -1.0 2.427051 -1.763356
print max(abs(ifft2(f) - x)), max(abs(ifft3(fft3(x)) - x)), imag(fft1(x)[3, 0, 1])
%> 0.0 0.0 -2.0
v = double(zeros(80000))
v[20000] = 1
print imag(fft1(v)[1]), max(abs(ifft1(fft1(v)) - v))
%> -1.0 0.0

% With a[i,k] = i + k and b[k,j] = j, element [i,j] of the product is j * (80*i + 3160).
a = transpose(0..69) + (0..79) + 0.0
b = ones(80, 1) .* (0..89)
print size(a * b), (a * b)[2, 3], (double(a) * b)[69, 1], imag((1i * a) * b)[2, 3]
%> 70 90 9960 8680 9960
