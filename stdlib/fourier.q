% Transforms and linear algebra

%% fft1(x)
%% fft2(x)
%% fft3(x)
%% ifft1(x)
%% ifft2(x)
%% ifft3(x)
% The discrete Fourier transform of any size, and its inverse, which divides by n. `fft1` runs along the first
% dimension whose extent is not 1, `fft2` over each channel apart, and `fft3` over a cube. The result is always
% complex. They use FFTW, which is under the GPL and is opened at first use, or cuFFT on a CUDA device. Other GPUs
% run kernels if no length has a prime factor above 13.
%
%     > print fft1([1, 2, 3, 4]), real(ifft1(fft1([1, 2])))
%     [10+0i,-2+2i,-2+0i,-2-2i] [1,2]
%     > x = ones(2, 4, 2)
%     > print fft2(x)[0, 0, 1], fft3(x)[0, 0, 0], ifft2(x)[0, 0, 1], ifft3(x)[0, 0, 1]
%     8+0i 16+0i 1+0i 0+0i

%% fftshift2(x)
% Moves frequency 0 to the middle of the rows and columns.
%
%     > print fftshift2([0, 1, 2, -2, -1])
%     [-2,-1,0,1,2]
function y = fftshift2(x)
    y = circshift(x, shr(size(x, 0..1), 1))
end

function [] = _scale_into(x, factor, y)
    parallel_do(_shape(y), x, factor, y, __kernel__ (x, factor, y, pos) -> y[pos] = factor * x[pos])
end
