% Transforms and linear algebra

%% fft1(x)
%% fft2(x)
%% fft3(x)
%% ifft1(x)
%% ifft2(x)
%% ifft3(x)
% The discrete Fourier transform of any size, and its inverse, which divides by n. `fft1` runs along the first
% dimension whose extent is not 1, `fft2` over each channel apart, and `fft3` over a cube. The result is always
% complex. They use FFTW, which is under the GPL and is opened at first use, or cuFFT on a CUDA device.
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

% For a GPU without cuFFT. Each pass merges transforms of length `done` into longer ones, in Stockham's order, which
% needs no sorting at the end. Gives 0 if a length has a prime factor that is too large for a position's registers.
function y = _transform_by_kernels(x, zero, first:int, count:int, sign:int)
    y = x
    for d = first..first+count-1
        rest = size(x, d)
        for prime = [2, 3, 5, 7, 11, 13]
            rest = idiv(rest, int(prime ^ _multiplicity(rest, prime)))
        end
        if rest > 1 || size(x, d) >= 2^28
            y = 0
            return
        end
    end
    if prod(size(x, first..first+count-1)) == 1
        y = x + zero
    end
    for d = first..first+count-1
        n = size(x, d)
        roots = _uninit_like(zero, n)
        parallel_do(n, roots, real(zero), __kernel__ (y, zero, pos:int) -> y[pos] = _root_of_unity(pos, numel(y), zero))
        done = 1
        for prime = [2, 3, 5, 7, 11, 13]
            left = _multiplicity(n, prime)
            for passes = int(ceil(left / floor(log(33) / log(prime))))..-1..1
                stages = int(ceil(left / passes))
                radix = int(prime ^ stages)
                scale = (real(zero) + 1) / (sign > 0 ? radix : 1)
                shorter = y
                y = _uninit_like(zero, _shape(x))
                _parallel_along(d, idiv(n, radix), `y, shorter', `roots, zero, sign, scale, done, radix, prime, stages, _merge_transforms')
                done *= radix
                left -= stages
            end
        end
    end
end

function count = _multiplicity(n, prime)
    count = 0
    while mod(n, prime) == 0
        n = idiv(n, prime)
        count += 1
    end
end

% exp(-2i * pi * k / n) for k from 0 to n. Whole quarter turns are taken out, which keeps the angle's error small.
function y = __device__ _root_of_unity(k, n, zero)
    quarters = idiv(4 * k + shr(n, 1), n)
    angle = (zero + (quarters * n - 4 * k)) / n * atan2(zero + 1, zero)
    y = complex(cos(angle), sin(angle))
    y = and(quarters, 1) ? complex(imag(y), -real(y)) : y
    y = and(quarters, 2) ? -y : y
end

% A position merges `radix` transforms at one frequency, in `stages` steps of `prime` that follow the same scheme.
% The inverse is the conjugate of the transform of the conjugate.
function [] = __kernel__ _merge_transforms(y:'unchecked, x:'unchecked, roots:'unchecked, zero, sign:int, scale, done:int, radix:int, prime:int, stages:int, pos:ivec3)
    apart = idiv(size(x, 1), radix)
    frequency = mod(pos[1], done)
    items = zero * ones(radix)
    merged = zero * ones(radix)
    for k = 0..radix-1
        item = x[pos[0], pos[1] + k * apart, pos[2]] + zero
        item = complex(real(item), -sign * imag(item))
        items[k] = k == 0 ? item : item * roots[k * frequency * idiv(apart, done)]
    end
    length = 1
    for stage = 1..stages
        for k = 0..radix-1
            from = idiv(k, length * prime) * length + mod(k, length)
            total = items[from]
            for t = 1..prime-1
                total += items[from + t * idiv(radix, prime)] * _root_of_unity(mod(t * k, length * prime), length * prime, real(zero))
            end
            merged[k] = total
        end
        items[:] = merged
        length *= prime
    end
    for k = 0..radix-1
        y[pos[0], (pos[1] - frequency) * radix + frequency + k * done, pos[2]] = complex(scale * real(items[k]), -sign * scale * imag(items[k]))
    end
end
