% Images

%% immedfilt(x, radius = 1)
% The median of the square of side `2*radius+1` around each pixel, of each channel apart, mirrored at the border.
% `radius` may be `[vertical, horizontal]`, or have an item for each dimension, as in `immedfilt(volume, [1, 2, 2])`.
% The result near a NaN is one of the window's values. From a radius of about 10 on, the time grows only slowly.
%
%     > print immedfilt([1, 2, 99, 4, 5], 1)
%     [2,2,4,5,4]
function y = immedfilt(x, radius = 1)
    radii = _per_dimension(x, radius, "the radius of `immedfilt`")
    if !all(radii >= 0 && radii <= 20000 && radii == floor(radii))
        error("the radius of `immedfilt` must be whole and from 0 to 20000, not %s", radius)
    end
    rank = numel(radii)
    % Copies of a single row or column do not change the median.
    radii = int(radii) .* (size(x, 0..rank-1) > 1)
    count = prod(double(2 * radii + 1))
    if count >= 2^31
        error("the radius %s of `immedfilt` gives a window of more than 2^31 elements", radius)
    end
    greatest = _limit_of(x, 1)
    if _suits_ranks(x, radii)
        y = _median_by_ranks(x, radii)
        return
    elseif greatest == 1
        y = immedfilt(uint8(x), radius) != 0
        return
    end
    y = _uninit_like(x)
    if count == 9 && radii[0] == 1 && radii[1] == 1
        _parallel_pixels(`y, x', _median_by_network)
    elseif count > 9 && count < 2^24 && type(greatest, "uint8") && !isempty(x)
        y = _in_slabs(x, size(x, 0..rank-1), radii[0], (shift, area) -> _median_of_bytes(x, radii, shift, area))
    elseif count <= 125 && (isinf(greatest) || greatest <= 2147483647)
        make = type(greatest, "scalar") || greatest <= 65535 ? (__device__ (n) -> uninit(n)) :
               isinf(greatest) ? (__device__ (n) -> vec[double](n)) : (__device__ (n) -> vec[int](n))
        _parallel_leading(rank, `y, x', `radii, make, _median_by_forgetting')
    else
        _parallel_leading(rank, `y, x', `radii, _median_by_bisection')
    end
end

% These are one instruction each, which `min` and `max` are not, as they must look for NaN.
function y = __device__ _lesser(a, b)
    y = a < b ? a : b
end

function y = __device__ _greater(a, b)
    y = a > b ? a : b
end

function y = __device__ _middle(a, b, c)
    y = _greater(_lesser(a, b), _lesser(_greater(a, b), c))
end

function y = __device__ _sorted_row(x:'mirror, i, j, channel)
    a = x[i, j - 1, channel]
    b = x[i, j, channel]
    c = x[i, j + 1, channel]
    y = [_lesser(_lesser(a, b), c), _middle(a, b, c), _greater(_greater(a, b), c)]
end

% With its rows sorted, the median of a 3x3 square is the middle one of three candidates.
function [] = __kernel__ _median_by_network(y, x, pos:ivec3)
    a = _sorted_row(x, pos[0] - 1, pos[1], pos[2])
    b = _sorted_row(x, pos[0], pos[1], pos[2])
    c = _sorted_row(x, pos[0] + 1, pos[1], pos[2])
    y[pos] = _middle(_greater(_greater(a[0], b[0]), c[0]), _middle(a[1], b[1], c[1]), _lesser(_lesser(a[2], b[2]), c[2]))
end

% The least and greatest of a little over half the values cannot be the median. Each round forgets those two and
% takes in one more value, until one is left. That needs no branch, but n^2/8 steps for n values.
function [] = __kernel__ _median_by_forgetting(y, x, radii, make, pos)
    half = _half_of_window(radii)
    kept = make(half + 1)
    for k = 0..half
        kept[k] = _of_window(x, pos, radii, k)
    end
    for first = 0..half-1
        taken = _of_window(x, pos, radii, half + 1 + first)
        low = _lesser(kept[first], taken)
        high = _greater(kept[first], taken)
        for k = first+1..half
            value = _greater(low, kept[k])
            low = _lesser(low, kept[k])
            kept[k] = _lesser(high, value)
            high = _greater(high, value)
        end
    end
    y[pos] = kept[half]
end

% How many values lie below the median.
function half = __device__ _half_of_window(radii)
    n = 2 * _six_items(radii) + 1
    half = shr(n[0] * n[1] * n[2] * n[3] * n[4] * n[5], 1)
end

% Value k, in row-major order, of the window around `pos`.
function y = __device__ _of_window(x:'mirror, pos, radii, k)
    y = x[_moved(pos, _position_in_box(2 * radii + 1, k) - radii)]
end

function y = _median_of_bytes(x, radii, shift, area)
    y = _image_like(x, x, area)
    % A processor counts fastest in bytes, but NVIDIA's compilers take many seconds over a long sum of ints.
    zero = _runs_on_gpu() ? single(0) : uint8(0)
    padded = _extended(x, radii - shift, area + 2 * radii, "mirror")
    _parallel_leading(numel(radii), `y, padded', `radii, zero, _median_by_bits')
end

% A byte's bits are settled from the top, each by counting the values below a trial. `x` has margins.
function [] = __kernel__ _median_by_bits(y, x:'unchecked, radii, zero, pos)
    known = 0
    for bit = 0..7
        trial = or(known, shr(128, bit))
        count = _over_box(2 * radii + 1, 0 * zero, (count, p) -> count + (x[_moved(pos, p)] < trial))
        known = count <= _half_of_window(radii) ? trial : known
    end
    y[pos] = known
end

% `low` and `high` are values of the window that enclose its median. Each round counts the values in the lower
% half of that interval and keeps the right half, so a window of n values takes about log2(n) rounds.
function [] = __kernel__ _median_by_bisection(y, x, radii, pos)
    half = _half_of_window(radii)
    low = x[pos]
    high = low
    for k = 0..2*half
        low = min(low, _of_window(x, pos, radii, k))
        high = max(high, _of_window(x, pos, radii, k))
    end
    while low < high
        split = low / 2 + high / 2
        count = 0
        below = low
        above = high
        for k = 0..2*half
            v = _of_window(x, pos, radii, k)
            is_low = v <= low || (v <= split && v < high)
            count += is_low
            below = is_low && v > below ? v : below
            above = !is_low && v < above ? v : above
        end
        is_below = count > half
        low = is_below ? low : above
        high = is_below ? below : high
    end
    y[pos] = low
end
