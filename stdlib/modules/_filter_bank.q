% Separable, periodic, orthogonal wavelet transforms, of which the dual tree runs several.
% A bank is a mat of two rows: the low-pass and the high-pass taps.

% The bank of a low-pass filter, in double.
function bank = _bank_of(taps)
    count = numel(taps)
    if !_is_array(taps) || count < 2 || mod(count, 2) != 0 || max(size(taps)) != count || any(imag(taps) != 0)
        error("a wavelet filter is a vector with an even number of real taps, such as `db8`, not %s", _described(taps))
    end
    low = _orthonormal(double(reshape(real(taps), count)))
    bank = vertcat(low, low[count-1..-1..0] .* (1 - 2 * mod(0..count-1, 2)))
end

% Tables and float32 literals have 8 digits. Newton's method moves the taps as little as makes them orthonormal to
% their even shifts. It recurses, since a loop would be compiled, which takes far longer than it runs.
function y = _orthonormal(taps, steps = 10)
    count = numel(taps)
    half = idiv(count, 2)
    padded : 'safe = taps
    gradient = (k, tap) -> padded[tap + 2 * k] + padded[tap - 2 * k]
    % Both are gathered on the host, as `transpose` would need a device with doubles.
    i = 0..half*count-1
    rows = reshape(gradient(idiv(i, count), mod(i, count)), half, count)
    columns = reshape(gradient(mod(i, half), idiv(i, half)), count, half)
    misses = reshape(reshape(taps, 1, count) * columns, half) / 2 - ((0..half-1) == 0)
    if !all(abs(misses) < (steps > 0 ? 1e-3 : 1e-9)) || abs(sum(taps)^2 - 2) > 1e-2
        error("these taps are not the low-pass filter of an orthogonal wavelet, so the transform would have no exact " +
              "inverse; their sum must be sqrt(2), their squares must sum to 1, and they must be orthogonal to their " +
              "even shifts: %s", taps)
    elseif steps == 0 || max(abs(misses)) < 1e-15
        y = taps
    else
        % Zeros at the ends would make the system singular.
        weights = lsolve(rows * columns + 1e-14 * eye(half), misses)
        y = _orthonormal(taps - reshape(reshape(weights, 1, half) * rows, count), steps - 1)
    end
end

function yes = _is_array(x)
    yes = !any([type(x, "cell"), type(x, "string"), type(x, "function"), type(x, "object")]) && ndims(x) > 0
end

function text = _described(x)
    text = _is_array(x) || type(x, "cell") ? sprintf("a %s of size %d", type(x), size(x)) : "a value of type " + type(x)
end

function [] = _check_scales(scales)
    if !(type(scales, "int") || type(scales, "scalar") || type(scales, "double") || type(scales, "single"))
        error("the number of scales is one number, not %s", _described(scales))
    elseif scales != floor(scales) || scales < 1 || scales > 30
        error("the number of scales is a whole number from 1 to 30, not %s", scales)
    end
end

function [] = _check_extents(x, rank, scales)
    if !_is_array(x) || ndims(x) < rank || isempty(x)
        error("this wavelet transform takes %s, not %s", rank == 2 ? "an image" : "a cube", _described(x))
    end
    step = shl(1, int(scales))
    extents = size(x, 0..rank-1)
    if any(mod(extents, step) != 0)
        error("a wavelet transform of %d scales needs extents that divide by %d, not %d; pad to %d, " +
              "or take fewer scales", scales, step, extents, extents + mod(step - mod(extents, step), step))
    end
end

function [] = _check_cell(c, sizes, what)
    if !type(c, "cell") || any(size(c) != sizes)
        error("%s must be a cell of size %d, as the forward transform gives it, not %s", what, sizes, _described(c))
    end
end

function [] = _check_band(band, sizes)
    if !_is_array(band) || any(size(band, 0..5) != horzcat(sizes, ones(6))[0..5])
        error("a wavelet band is %s where the other bands call for the size %d; to clear a band, multiply it by 0",
              _described(band), sizes)
    end
end

% The three bands of an image's scale, which is `finer` scales above that of the band `low`.
function [] = _check_details(bands, low, finer)
    _check_cell(bands, [1, 3], "a scale's details")
    sizes = size(low)
    sizes[0..1] *= shl(1, int(finer))
    for k = 0..2
        _check_band(bands[k], sizes)
    end
end

% The cell of each scale's detail bands, and then the low-pass band. `first` and `later` have a bank for each
% dimension. Detail band k is high-pass along the dimensions whose bits are set in k + 1.
function w = _decompose(x, first, later, scales)
    w = cell(scales + 1)
    low = x
    for j = 0..scales-1
        bands = cell(shl(1, numel(first)))
        bands[0] = low
        for d = 0..numel(first)-1
            for k = 0..shl(1, d)-1
                [bands[k], bands[k + shl(1, d)]] = _split(bands[k], numel(first), d, j == 0 ? first[d] : later[d])
            end
        end
        low = bands[0]
        w[j] = cell(numel(bands) - 1)
        for k = 1..numel(bands)-1
            w[j][k - 1] = bands[k]
        end
    end
    w[scales] = low
end

function x = _recompose(w, first, later)
    x = w[numel(w) - 1]
    for j = numel(w)-2..-1..0
        bands = lincell(x, w[j])
        for d = numel(first)-1..-1..0
            for k = 0..shl(1, d)-1
                bands[k] = _merge(bands[k], bands[k + shl(1, d)], numel(first), d, j == 0 ? first[d] : later[d])
                bands[k + shl(1, d)] = []
            end
        end
        x = bands[0]
    end
end

function [low, high] = _split(x, rank, d, bank)
    zero = 1.0 * _zero_of(x)
    half = idiv(size(x, d), 2)
    low = _with_extent(zero, x, d, half)
    high = _with_extent(zero, x, d, half)
    _parallel_leading(rank, `low, high, x', `_in_precision(zero, bank), d, _split_lines')
end

function x = _merge(low, high, rank, d, bank)
    zero = 1.0 * _zero_of(low, high)
    x = _with_extent(zero, low, d, 2 * size(low, d))
    _parallel_leading(rank, `low, high, x', `_in_precision(zero, bank), d, _merge_lines')
end

function y = _in_precision(zero, bank)
    y = type(real(zero)) == type(bank[0, 0]) ? bank : single(bank)
end

% The middle two taps lie on the samples 2n and 2n + 1.
function [] = __kernel__ _split_lines(low, high, x:'circular, bank, d:int, pos)
    sums = [0.0, 0.0]
    for k = 0..size(bank, 1)-1
        sums += [bank[0, k], bank[1, k]] * x[_along(pos, d, 2, k + 1 - shr(size(bank, 1), 1))]
    end
    low[pos] = sums[0]
    high[pos] = sums[1]
end

% The adjoint. An even sample meets every other tap, and an odd one the rest.
function [] = __kernel__ _merge_lines(low:'circular, high:'circular, x, bank, d:int, pos)
    half = shr(size(bank, 1), 1)
    function total = __device__ sample(reach)
        total = 0.0
        for k = 0..half-1
            tap = 2 * k + and(reach, 1)
            p = _along(pos, d, 1, shr(reach, 1) - k)
            total += bank[0, tap] * low[p]
            total += bank[1, tap] * high[p]
        end
    end
    [even, odd] = [sample(half - 1), sample(half)]
    x[_along(pos, d, 2, 0)] = even
    x[_along(pos, d, 2, 1)] = odd
end

function p = __device__ _along(pos, d, stride, offset)
    p = pos
    p[_fixed_dimension(d)] = stride * pos[_fixed_dimension(d)] + offset
end
