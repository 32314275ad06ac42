% Images

%% immedfilt(x, radius = 1)
% The median of the square of side `2*radius+1` around each pixel, of each channel apart, mirrored at the border.
% The result near a NaN is one of the square's values. From a radius of about 10 on, the time grows only slowly.
%
%     > print immedfilt([1, 2, 99, 4, 5], 1)
%     [2,2,4,5,4]
function y = immedfilt(x, radius:int = 1)
    if radius < 0 || radius > 20000
        error("the radius of `immedfilt` must be from 0 to 20000, not %d", radius)
    end
    greatest = _limit_of(x, 1)
    % The host's threads each hold a tile with its margins, which for a vast square would not fit.
    if radius >= _ranked_radius(x) && radius <= 2000
        y = _median_by_ranks(x, radius)
        return
    end
    y = _uninit_like(x)
    if radius == 1
        _parallel_pixels(`y, x', _median_by_network)
    elseif radius > 1 && radius <= 2000 && type(greatest, "uint8") && !isempty(x)
        % A processor counts fastest in bytes, but NVIDIA's compilers take many seconds over a long sum of ints.
        zero = _runs_on_gpu() ? single(0) : uint8(0)
        _parallel_pixels(`y, bound_extension(x, radius, radius, "mirror")', radius, zero, _median_by_bits)
    elseif radius <= 5 && (type(greatest, "scalar") || greatest <= 65535)
        _parallel_pixels(`y, x', radius, _median_by_forgetting)
    else
        _parallel_pixels(`y, x', radius, _median_by_bisection)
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
function [] = __kernel__ _median_by_forgetting(y, x:'mirror, radius:int, pos:ivec3)
    half = 2 * radius * (radius + 1)
    kept = uninit(half + 1)
    for k = 0..half
        kept[k] = _of_square(x, pos, radius, k)
    end
    for first = 0..half-1
        taken = _of_square(x, pos, radius, half + 1 + first)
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

% Value k, in row-major order, of the square around `pos`.
function y = __device__ _of_square(x:'mirror, pos, radius, k)
    side = 2 * radius + 1
    y = x[pos[0] - radius + int(k / side), pos[1] - radius + mod(k, side), pos[2]]
end

% A byte's bits are settled from the top, each by counting the values below a trial. `x` has margins.
function [] = __kernel__ _median_by_bits(y, x:'unchecked, radius:int, zero, pos:ivec3)
    known = 0
    for bit = 0..7
        trial = or(known, shr(128, bit))
        count = 0 * zero
        for k = 0..2*radius
            for l = 0..2*radius
                count += x[pos + [k, l, 0]] < trial
            end
        end
        known = count <= 2 * radius * (radius + 1) ? trial : known
    end
    y[pos] = known
end

% `low` and `high` are values of the square that enclose its median. Each round counts the values in the lower
% half of that interval and keeps the right half, so a square of n values takes about log2(n) rounds.
function [] = __kernel__ _median_by_bisection(y, x:'mirror, radius:int, pos:ivec3)
    low = x[pos]
    high = low
    for k = -radius..radius
        for l = -radius..radius
            low = min(low, x[pos + [k, l, 0]])
            high = max(high, x[pos + [k, l, 0]])
        end
    end
    while low < high
        split = low / 2 + high / 2
        count = 0
        below = low
        above = high
        for k = -radius..radius
            for l = -radius..radius
                v = x[pos + [k, l, 0]]
                is_low = v <= low || (v <= split && v < high)
                count += is_low
                below = is_low && v > below ? v : below
                above = !is_low && v < above ? v : above
            end
        end
        is_below = count > 2 * radius * (radius + 1)
        low = is_below ? low : above
        high = is_below ? below : high
    end
    y[pos] = low
end
