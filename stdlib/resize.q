% Images

%% imresize(x, factor, method = "bilinear")
%% imresize(x, [rows, columns], method = "bilinear")
%% imresize(x, [depth, rows, columns], method = "bilinear")
% Resamples an image so that its outer edges stay in place. A factor gives the size `ceil(factor*size)`. Channels stay
% as they are, unless there is a size for each dimension. `"nearest"` keeps the element type. `"bilinear"` and
% `"cubic"` (as `'cubic'clamped`, which may overshoot) give `scalar`s, or doubles from doubles. A pixel of weight 0
% takes no part, so the same size gives the same image, NaN and `inf` included. No method smooths, so blur an image
% before shrinking it much.
%
%     > print imresize([0, 4], [1, 4]), imresize([0, 4], [1, 4], "nearest")
%     [0,1,3,4] [0,0,4,4]
function y = imresize(x, scale, method = "bilinear")
    is_whole = numel(scale) > 2 && numel(scale) == ndims(x)
    if numel(scale) < 1 || (numel(scale) > 2 && !is_whole) || !all(scale >= 0 && isfinite(scale))
        error("`imresize` takes a factor, [rows, columns] or a size for each dimension of a volume, not %s", scale)
    end
    if !type(method, "string") || !(method == "nearest" || method == "bilinear" || method == "cubic")
        error("the method of `imresize` is \"nearest\", \"bilinear\" or \"cubic\", not \"%s\"", method)
    end
    area = numel(scale) > 1 ? reshape(scale, numel(scale)) : [_scaled(size(x, 0), scale[0]), _scaled(size(x, 1), scale[0])]
    if min(size(x, 0..numel(area)-1)) == 0 && min(area) > 0
        error("cannot resize an empty image to %d", area)
    end
    if is_whole || method == "cubic"
        y = _resize_by_passes(x, int64(area), method)
    elseif method == "nearest"
        y = _image_like(x, x, area)
        [band, grid] = _bands(y, x)
        _parallel_along(1, grid, `y, x', `band, _locator(x, y), _sample_nearest')
    else
        y = _image_like(1.0 * _zero_of(x), x, area)
        zero = real(_zero_of(y))
        [sides, weights] = _neighbour_tables(x, y, 0, zero)
        [band, grid] = _bands(y, x)
        _parallel_along(1, grid, `y, x', `band, sides, weights, _locator(x, y), zero, _sample_bilinear')
    end
end

% One dimension at a time. Those that shrink go first, which keeps the arrays in between small.
function y = _resize_by_passes(x, extents, method)
    sample = method == "nearest" ? _zero_of(x) : 1.0 * _zero_of(x)
    y = x
    for d = argsort(extents ./ size(x, 0..numel(extents)-1))
        if extents[d] != size(y, d)
            y = _resize_along(y, d, extents[d], method, sample)
        end
    end
    if all(extents == size(x, 0..numel(extents)-1))
        y = method == "nearest" ? copy(x) : 1.0 * x
    end
end

function y = _resize_along(x, d, extent, method, sample)
    y = _with_extent(sample, x, d, extent)
    zero = real(1.0 * sample)
    if isempty(y)
        return
    elseif method == "nearest"
        _parallel_along(d, extent, `y, x', `_locator(x, y), _nearest_along')
    elseif method == "bilinear"
        [sides, weights] = _neighbour_tables(x, y, d, zero)
        _parallel_along(d, extent, `y, x', `sides, weights, _linear_along')
    else
        firsts = _uninit_like(0, extent)
        weights = _uninit_like(zero, 4, extent)
        parallel_do(extent, firsts, weights, size(x, d), _locator(x, y), [zero + 1], _tabulate_cubic)
        _parallel_along(d, extent, `y, x', `firsts, weights, _cubic_along')
    end
end

function [] = __kernel__ _nearest_along(y:'unchecked, x:'unchecked, locate, pos:ivec3)
    y[pos] = x[pos[0], locate(pos[1], size(x, 1), size(y, 1), 0)[0], pos[2]]
end

function [] = __kernel__ _linear_along(y:'unchecked, x:'unchecked, sides:'unchecked, weights:'unchecked, pos:ivec3)
    [i, j, k] = pos
    y[pos] = _blend(1.0 * x[i, sides[j, 0], k], 1.0 * x[i, sides[j, 1], k], weights[j])
end

function [] = __kernel__ _cubic_along(y:'unchecked, x:'clamped, firsts:'unchecked, weights:'unchecked, pos:ivec3)
    [i, j, k] = pos
    total = weights[1, j] * x[i, firsts[j] + 1, k]
    for tap = [0, 2, 3]
        part = weights[tap, j] * x[i, firsts[j] + tap, k]
        total = weights[tap, j] == 0 ? total : total + part
    end
    y[pos] = total
end

% The weight of a tap is what a lone 1 gives at that distance.
function [] = __kernel__ _tabulate_cubic(firsts, weights, from:int, locate, one:'cubic'safe, pos:int)
    [below, rest] = locate(pos, from, numel(firsts), 1)
    firsts[pos] = below - 1
    for tap = 0..3
        weights[tap, pos] = one[one[0] * rest / (2 * one[0] * numel(firsts)) - (tap - 1)]
    end
end

function [sides, weights] = _neighbour_tables(x, y, d, zero)
    sides = _uninit_like(0, size(y, d), 2)
    weights = _uninit_like(zero, size(y, d))
    parallel_do(size(y, d), sides, weights, size(x, d), _locator(x, y), zero, _tabulate_neighbours)
end

function extent = _scaled(from, factor)
    exact = double(from) * factor
    % The margin keeps 0.1 * 30, which comes to just above 3, from giving 4. A factor such as 1/4 was not rounded.
    margin = frac(1024.0 * factor) == 0 ? 0 : 2e-7 * exact
    extent = abs(exact - round(exact)) <= margin ? round(exact) : ceil(exact)
end

% The middle of pixel k of `to` lies at `i + rest / (2 * to)` among `from` pixels, measured from their outer edge
% (`centred` is 0) or from the middle of the first (1). Floating point would miss whole places, and dividing integers
% is slow. So a guess at `i` is put right by its `rest`, which is exact even if its terms wrap. This gives the cheapest
% function from (k, from, to, centred) to [i, rest] that serves the sizes.
function locate = _locator(x, y)
    longest = max(max(size(x)), max(size(y)))
    if longest < 500000
        locate = __device__ (k, from, to, centred) -> _settle(_guess(k, from, to, centred), to)
    elseif longest < 2^24
        locate = _locate_far
    else
        locate = __device__ (k, from, to, centred) -> _locate_far(k, int64(from), int64(to), centred)
    end
end

% Right or 1 too low, unless the sizes are so large that rounding adds to that.
function place = __device__ _guess(k, from, to, centred)
    i = int((k + 0.5) * (1.0 * from / to) + 0.5 * (1 - centred)) - 1
    place = [i, k * (2 * from) - i * (2 * to) + from - centred * to]
end

function place = __device__ _locate_far(k, from, to, centred)
    guess = _guess(k, from, to, centred)
    miss = int(floor(guess[1] * (0.5 / to) - 0.5))
    place = _settle([guess[0] + miss, guess[1] - 2 * to * miss], to)
end

function right = __device__ _settle(place, to)
    is_low = place[1] >= 2 * to
    right = [place[0] + is_low, is_low ? place[1] - 2 * to : place[1]]
end

% A position makes one column of a band of rows, so it finds its place along the row once for all of them. The band
% must not span many rows of `x`, as a processor can fetch ahead in only a few at a time.
function [band, grid] = _bands(y, x)
    band = size(y, 0) > size(x, 0) ? 16 : 4
    grid = [idiv(size(y, 0) - 1, band) + 1, size(y, 1), prod(size(y, 2..5))]
end

function [] = __kernel__ _sample_nearest(y:'unchecked, x:'unchecked, band:int, locate, pos:ivec3)
    j = locate(pos[1], size(x, 1), size(y, 1), 0)[0]
    for k = 0..band-1
        i = band * pos[0] + k
        if i < size(y, 0)
            y[i, pos[1], pos[2]] = x[locate(i, size(x, 0), size(y, 0), 0)[0], j, pos[2]]
        end
    end
end

% The weights have the precision of `zero`. A row of `x` is blended once, however many rows of the band lie beside it.
function [] = __kernel__ _sample_bilinear(y:'unchecked, x:'unchecked, band:int, sides:'unchecked, weights:'unchecked,
                                          locate, zero, pos:ivec3)
    [left, right, weight] = _neighbours(pos[1], size(x, 1), size(y, 1), locate, zero)
    [top, bottom] = [-1, -1]
    upper = zero * x[0, 0, 0]
    lower = upper
    for k = 0..band-1
        i = band * pos[0] + k
        if i < size(y, 0)
            if sides[i, 0] == bottom
                upper = lower
            elseif sides[i, 0] != top
                upper = _blend(1.0 * x[sides[i, 0], left, pos[2]], 1.0 * x[sides[i, 0], right, pos[2]], weight)
            end
            if sides[i, 1] != bottom
                lower = _blend(1.0 * x[sides[i, 1], left, pos[2]], 1.0 * x[sides[i, 1], right, pos[2]], weight)
            end
            [top, bottom] = sides[i, 0..1]
            y[i, pos[1], pos[2]] = _blend(upper, lower, weights[i])
        end
    end
end

function [] = __kernel__ _tabulate_neighbours(sides, weights, from:int, locate, zero, pos:int)
    [first, second, weight] = _neighbours(pos, from, numel(weights), locate, zero)
    sides[pos, 0..1] = [first, second]
    weights[pos] = weight
end

% The pixels on either side of a place, and the weight of the second. If that is 0, both are the first.
function [first, second, weight] = __device__ _neighbours(k, from, to, locate, zero)
    place = locate(k, from, to, 1)
    first = max(place[0], 0)
    second = min(place[0] + (place[1] > 0), from - 1)
    weight = (zero + place[1]) / (2 * (zero + to))
end

% Unlike `lerp` it takes no difference, which is NaN beside an infinity and may overflow.
function y = __device__ _blend(a, b, weight)
    y = a == b ? a : (1 - weight) * a + weight * b
end
