% Transforms and linear algebra

%% fft1(x[, d])
%% fft2(x)
%% fft3(x)
%% ifft1(x[, d])
%% ifft2(x)
%% ifft3(x)
% The discrete Fourier transform of any size, and its inverse, which divides by n. `fft1` runs along `d`, by default
% the first dimension whose extent is not 1, `fft2` over each channel apart, and `fft3` over a cube. The result is
% always complex. They use FFTW, which is under the GPL and is opened at first use, or cuFFT on a CUDA device. Other
% GPUs run kernels if no length has a prime factor above 13.
%
%     > print fft1([1, 2, 3, 4]), real(ifft1(fft1([1, 2])))
%     [10+0i,-2+2i,-2+0i,-2-2i] [1,2]
%     > x = ones(2, 4, 2)
%     > print fft2(x)[0, 0, 1], fft3(x)[0, 0, 0], ifft2(x)[0, 0, 1], ifft3(x)[0, 0, 1]
%     8+0i 16+0i 1+0i 0+0i

%% rfftn(x)
%% irfftn(f, sizes)
% The transform of a real array over all its dimensions, and its inverse, as in NumPy. Of a last extent n, only the
% first `floor(n/2)+1` frequencies are kept, which halves the time and the memory. `sizes` is the size of the real
% array; a spectrum that does not fit it is cut, or padded with zeros.
%
%     > f = rfftn([[1, 2, 3, 4], [0, 0, 0, 0]])
%     > print f[0, :], irfftn(f, [2, 4])[0, :]
%     [10+0i,-2+2i,-2+0i] [1,2,3,4]

%% fftshift(x)
%% ifftshift(x)
%% fftshift2(x)
% `fftshift` moves frequency 0 to the middle of every dimension, and `ifftshift` moves it back. `fftshift2` moves it to
% the middle of the rows and columns only.
%
%     > print fftshift([0, 1, 2, -2, -1]), ifftshift([-2, -1, 0, 1, 2]), fftshift2([0, 1, -1])
%     [-2,-1,0,1,2] [0,1,2,-2,-1] [-1,0,1]
function y = fftshift(x)
    y = _rolled(x, shr(_shape(x), 1))
end

function y = ifftshift(x)
    y = _rolled(x, -shr(_shape(x), 1))
end

function y = fftshift2(x)
    y = circshift(x, shr(size(x, 0..1), 1))
end

function y = _rolled(x, shifts)
    if ndims(x) == 0
        y = x
        return
    end
    y = _uninit_like(x)
    parallel_do(_shape(y), y, x, shifts, __kernel__ (y, x:'circular, shifts, pos) -> y[pos] = x[pos - shifts])
end

function [] = _scale_into(x, factor, y)
    parallel_do(_shape(y), x, factor, y, __kernel__ (x, factor, y, pos) -> y[pos] = factor * x[pos])
end

function [] = _crop_or_pad_into(x, y)
    parallel_do(_shape(y), x, y, __kernel__ (x:'safe, y, pos) -> y[pos] = x[pos])
end

function last = _last_dimension(x)
    last = max(ndims(x) - 1, 1)
end

% For cuFFT. In the spectrum of `length` reals, the frequencies that are their own opposites are real.
function [] = _scale_half_spectra(x, factor, y, length)
    scale = __kernel__ (x, y, factor, length:int, pos:ivec3) ->
        y[pos] = factor * complex(real(x[pos]), pos[1] == 0 || 2 * pos[1] == length ? 0 : imag(x[pos]))
    last = _last_dimension(x)
    _parallel_along(last, size(x, last), `x, y', `factor, length, scale')
end

% Other GPUs take the rows of real arrays through complex transforms.
function [] = _half_spectra_into(x, y)
    _crop_or_pad_into(fft1(x, _last_dimension(x)), y)
end

function [] = _real_rows_into(halves, y)
    last = _last_dimension(y)
    whole = _uninit_like(halves, _shape(y))
    _parallel_along(last, size(y, last), `whole, halves', `_complete_spectra')
    parallel_do(_shape(y), y, ifft1(whole, last), __kernel__ (y, z, pos) -> y[pos] = real(z[pos]))
end

function [] = __kernel__ _complete_spectra(y, x, pos:ivec3)
    y[pos] = pos[1] < size(x, 1) ? x[pos] : conj(x[pos[0], size(y, 1) - pos[1], 0])
end
