% Transforms and linear algebra

% Fourier transforms for a GPU without cuFFT. A pass merges transforms of length `done` into ones a*b times as long,
% in Stockham's order, which needs no sorting at the end. One such merger is a job. Each of b positions transforms a
% items in its registers; the block exchanges the results; and each of a positions transforms b of those.
function y = _transform_along(x, zero, d:int, sign:int, pairs)
    make = type(zero, "cscalar") ? (__device__ (n) -> vec(n)) : (__device__ (n) -> vec[double](n))
    roots = _uninit_like(zero, size(x, d))
    parallel_do(size(x, d), roots, real(zero), __kernel__ (y, zero, pos:int) -> y[pos] = _root_of_unity(pos, numel(y), zero))
    y = x
    done = 1
    for k = 0..2..numel(pairs)-1
        a = pairs[k]
        b = pairs[k + 1]
        jobs = b > 1 ? 16 : 128
        block = b > 1 ? jobs * max(a, b) : jobs
        grid = [(idiv(idiv(numel(x), a * b) - 1, jobs) + 1) * block]
        scale = (real(zero) + 1) / (sign > 0 ? a * b : 1)
        shorter = y
        y = _uninit_like(zero, _shape(x))
        _parallel_along(d, grid, `y, shorter', `roots, make, sign, scale, done, a, b, _merge_transforms', block)
        done *= a * b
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

% The inverse is the conjugate of the transform of the conjugate. The items' parts are in two arrays, each of which is
% short enough for the compiler to keep it in registers.
function [] = __kernel__ _merge_transforms(y, x:'unchecked, roots:'unchecked, make, sign:int, scale,
                                           done:int, a:int, b:int, blkpos:int, blkidx:int)
    apart = idiv(size(x, 1), a * b)
    exchanged : 'unchecked = shared(2, b > 1 ? a * b : 1, 17)
    re = make(a)
    im = make(a)
    [job, t, at] = _job_of(x, apart, apart, a, b, blkpos, blkidx)
    if t < b && at[0] < size(x, 0)
        turn = mod(at[1], done) * idiv(apart, done)
        for k = 0..a-1
            item = x[at + [0, (t + b * k) * apart, 0]]
            item = complex(real(item), -sign * imag(item)) * roots[(t + b * k) * turn]
            [re[k], im[k]] = [real(item), imag(item)]
        end
        _transform_in_registers(re, im, make)
        if b == 1
            _store_merged(y, re, im, at, done, 0, 1, sign, scale)
        else
            for u = 0..a-1
                twisted = complex(re[u], im[u]) * roots[t * u * apart]
                exchanged[0..1, t * a + u, job] = [real(twisted), imag(twisted)]
            end
        end
    end
    if b > 1
        syncthreads
        other_re = make(b)
        other_im = make(b)
        [job, u, at] = _job_of(x, apart, done, a, b, blkpos, blkidx)
        if u < a && at[0] < size(x, 0)
            for k = 0..b-1
                [other_re[k], other_im[k]] = exchanged[0..1, k * a + u, job]
            end
            _transform_in_registers(other_re, other_im, make)
            _store_merged(y, other_re, other_im, at, done, u, a, sign, scale)
        end
    end
end

% A position's job within the block, its part in that, and the job's first item. Neighbouring positions should touch
% neighbouring items: those of one job if its items are only a few apart, by `step` along the line, and else of several.
function [job, part, at] = __device__ _job_of(x, apart, step, a, b, blkpos, blkidx)
    [jobs, parts] = b > 1 ? [16, max(a, b)] : [128, 1]
    [job, part] = step * size(x, 2) < 8 ? [idiv(blkpos, parts), mod(blkpos, parts)] : [mod(blkpos, jobs), idiv(blkpos, jobs)]
    number = blkidx * jobs + job
    row = idiv(number, size(x, 2))
    at = [idiv(row, apart), mod(row, apart), mod(number, size(x, 2))]
end

% The items are the job's frequencies `part`, `part + parts` and so on.
function [] = __device__ _store_merged(y:'unchecked, re, im, at, done, part, parts, sign, scale)
    frequency = mod(at[1], done)
    start = (at[1] - frequency) * numel(re) * parts + frequency
    for k = 0..numel(re)-1
        y[at[0], start + (part + k * parts) * done, at[2]] = complex(scale * re[k], -sign * scale * im[k])
    end
end

% The same scheme in small, in steps of the prime whose power the length is. All but the items folds to constants.
function [] = __device__ _transform_in_registers(re, im, make)
    n = numel(re)
    prime = mod(n, 2) == 0 ? 2 : n == 9 ? 3 : n
    next_re = make(n)
    next_im = make(n)
    zero = make(1)[0]
    done = 1
    for step = 1..(n == 16 ? 4 : n == 8 ? 3 : n > prime ? 2 : 1)
        for k = 0..n-1
            from = idiv(k, done * prime) * done + mod(k, done)
            total = complex(re[from], im[from])
            for t = 1..prime-1
                from += idiv(n, prime)
                total += complex(re[from], im[from]) * _root_of_unity(mod(t * k, done * prime), done * prime, zero)
            end
            [next_re[k], next_im[k]] = [real(total), imag(total)]
        end
        for k = 0..n-1
            [re[k], im[k]] = [next_re[k], next_im[k]]
        end
        done *= prime
    end
end
