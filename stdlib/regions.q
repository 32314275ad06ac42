% Regions

%% t = graythresh(x)
% Otsu's threshold, in the units of `x`: the foreground is `x > t`. As in scikit-image, integers have a bin for each
% value, and other numbers 256 bins over their range. NaN and infinities are left out. With nothing else, `t` is NaN.
%
%     > print graythresh(uint8([10, 12, 11, 200, 180]))
%     12
function t = graythresh(x)
    _check_real("graythresh", "x", x)
    if isempty(x)
        t = nan
    elseif _holds_integers(x)
        [values, counts] = _tally(x, min(x), max(x))
        t = values[_best_split(values, counts, double(0))]
    else
        t = _threshold_of_floats(x)
    end
end

function t = _threshold_of_floats(x)
    [low, high] = [min(x), max(x)]
    if !isfinite(low) || !isfinite(high)
        finite = x[isfinite(x)]
        t = graythresh(finite)
        return
    end
    if low == high
        t = low
        return
    end
    % The edges are rounded as NumPy's are. A power of two changes no digit, and keeps squares within range.
    unit = _like(low, exp2(floor(log2(double(max(-low, high))))))
    step = (high / unit - low / unit) / 256
    edges = _uninit_like(low, 257)
    centres = _uninit_like(low, 256)
    edges[0] = low
    for k = 1..256
        edges[k] = k < 256 ? (_like(low, double(step) * k) + low / unit) * unit : high
        centres[k - 1] = (edges[k - 1] / unit + edges[k] / unit) / 2
    end
    counts = _full_of(0 * numel(x), 256)
    _count_in_bins(x, counts, edges, _like(low, 0.5), low / 2, 2 / step / unit)
    t = centres[_best_split(centres, counts, low)] * unit
    t = t < high ? t : low
end

% The last bin of the lower class. Near its peak the variance between the classes is so flat that rounding decides,
% so this rounds where scikit-image does: it counts in singles, and adds in order.
function best = _best_split(values, counts, sample)
    n = numel(values)
    moments = _uninit_like(sample, n)
    weights_above = _uninit_like(single(0), n)
    moments_above = _uninit_like(sample, n)
    {!serial for}
    for k = 0..n-1
        moments[k] = single(counts[k]) * double(values[k])
    end
    [weight, moment] = `single(0), 0 * sample'
    {!serial for}
    for k = n-1..-1..0
        weights_above[k] = weight
        moments_above[k] = moment
        weight += single(counts[k])
        moment += moments[k]
    end
    [weight, moment, greatest, best] = `single(0), 0 * sample, 0 * sample, 0'
    {!serial for}
    for k = 0..n-2
        weight += single(counts[k])
        moment += moments[k]
        gap = moment / weight - moments_above[k] / weights_above[k]
        variance = (weight * weights_above[k]) * (gap * gap)
        if variance > greatest
            greatest = variance
            best = k
        end
    end
end

%% t = regionprops(labels[, image])
% A table with a row for each label but 0 that occurs, ascending. Its columns are `label`, `area`, and for each
% dimension `centroid0`..., `first0`... and `last0`..., the ends of the box around the region. With an image of the
% same size, `mean`, `min`, `max` and `sum` follow. A NaN makes `mean` and `sum` NaN, and `min` and `max` skip it.
%
%     > t = regionprops([[5, 5, 0], [0, 0, 2]], [[1, 4, 9], [9, 9, 7]])
%     > print t.label, t.area, t.centroid1, t.mean
%     [2,5] [1,2] [2,0.5] [7,2.5]
function t = regionprops(labels)
    _check_image("regionprops", "labels", labels)
    t = _measure_regions(labels, labels, false)
end

function t = regionprops(labels, image)
    _check_image("regionprops", "labels", labels)
    _check_beside("regionprops", "image", image, "labels", labels)
    t = _measure_regions(labels, image, true)
end

function t = _measure_regions(labels, image, has_image)
    names = _labels_in(labels)
    rank = numel(size(labels))
    % Kernels are compiled anew for each size of a small table.
    rows = max(numel(names), 8192)
    moments = _full_of(int64(0), [rows, 4])
    corners = _full_of(2147483647, [rows, 6])
    zero = _summing_zero(image)
    sums = _full_of(zero, rows)
    least = _full_of(_no_extreme(image, 1), rows)
    greatest = _full_of(_no_extreme(image, -1), rows)
    if !isempty(labels)
        [width, length] = [size(labels, rank - 1), _measured_length()]
        grid = [idiv(numel(labels), width), idiv(width - 1, length) + 1]
        add_values = has_image ? _add_values :
                                 (__device__ (image, row, first, last, k, sums, least, greatest, zero) -> 0)
        _parallel_along(rank - 1, grid, `labels, image',
                        `names, size(labels, rank - 2), length, moments, corners, sums, least, greatest, zero,
                         add_values, _measure_runs')
    end
    kept = _places_of_nonzero(names)
    column = (table, j) -> double(reshape(table[kept, j], numel(kept)))
    t = object()
    t.label = double(names[kept])
    t.area = column(moments, 3)
    for d = 0..rank-1
        t[sprintf("centroid%d", d)] = column(moments, 3 - rank + d) ./ t.area
    end
    for d = 0..rank-1
        t[sprintf("first%d", d)] = column(corners, 3 - rank + d)
    end
    for d = 0..rank-1
        t[sprintf("last%d", d)] = 0 - column(corners, 6 - rank + d)
    end
    if has_image
        t.mean = double(sums[kept]) ./ t.area
        t.min = double(least[kept])
        t.max = double(greatest[kept])
        t.sum = double(sums[kept])
    end
end

function names = _labels_in(labels)
    if isempty(labels)
        names = [0]
        return
    end
    % Each label starts a run somewhere, and the runs are mostly few.
    is_first = _uninit_like([0] == 0, _shape(labels))
    along = numel(size(labels)) - 1
    _parallel_along(along, size(labels, along), `is_first, labels', `_is_first_of_run')
    firsts = labels[is_first]
    [low, high] = `min(firsts), max(firsts)'
    if !_are_whole(firsts) || max(-double(low), double(high)) >= 2^53
        error("the labels of `regionprops` must be whole numbers below 2^53; `bwlabel` makes them from a mask")
    end
    [names, _] = _tally(firsts, low, high)
end

function [] = __kernel__ _is_first_of_run(is_first, x, pos:ivec3)
    is_first[pos] = pos[1] == 0 || x[pos] != x[pos - [0, 1, 0]]
end

% Integers add up exactly, unless 64 bits might not hold their sum.
function zero = _summing_zero(x)
    zero = _limit_of(x, 1) <= 4294967295 ? int64(0) : _widest_float(0)
end

% What every value replaces as the least or the greatest. NaN remains only where there is no number.
function y = _no_extreme(x, sign)
    limit = _limit_of(x, sign)
    y = isinf(limit) ? limit - limit : limit + 0
end

% A position takes a part of a row, and updates the tables once for each run of one label. The far corner is negated,
% so that the table of corners has a single operator.
function [] = __kernel__ _measure_runs(labels:'unchecked, image, names, height:int, length:int, moments:'unchecked,
                                       corners:'unchecked, sums, least, greatest, zero, add_values, pos:ivec2)
    [z, y] = [idiv(pos[0], height), mod(pos[0], height)]
    first = length * pos[1]
    stop = _last_of_run(first, length, size(labels, 1))
    while first <= stop
        label = labels[pos[0], first, 0]
        last = first
        while last < stop && labels[pos[0], last + 1, 0] == label
            last += 1
        end
        if label != 0
            k = _place_among(names, label)
            count = int64(last - first + 1)
            moments[k, 0] += count * z
            moments[k, 1] += count * y
            moments[k, 2] += shr(count * (int64(first) + last), 1)
            moments[k, 3] += count
            corners[k, 0..5] __= [z, y, first, -z, -y, -last]
            add_values(image, pos[0], first, last, k, sums, least, greatest, zero)
        end
        first = last + 1
    end
end

function [] = __device__ _add_values(image:'unchecked, row, first, last, k, sums:'unchecked, least:'unchecked,
                                     greatest:'unchecked, zero)
    total = zero
    low = image[row, first, 0]
    high = low
    for j = first..last
        value = image[row, j, 0]
        total += value
        low = min(low, value)
        high = max(high, value)
    end
    sums[k] += total
    least[k] __= low
    greatest[k] ^^= high
end

% The distinct values of an array of whole numbers from `low` to `high`, ascending, and how often each occurs.
function [values, counts] = _tally(x, low, high)
    span = double(high) - double(low)
    if span < max(_tallied_span(), min(numel(x) / 8, 2^24)) && abs(double(low)) < 2^53
        counts = _full_of(0 * numel(x), max(int(span) + 1, _tallied_span()))
        parallel_do(_shape(x), x, counts, low,
                    __kernel__ (x, counts:'unchecked, low, pos) -> counts[int(x[pos] - low)] += 1)
        offsets = _places_of_nonzero(counts)
        counts = counts[offsets]
        values = _uninit_like(_zero_of(x), numel(offsets))
        values[:] = low + offsets
    else
        values = unique(x)
        counts = _full_of(0 * numel(x), numel(values))
        parallel_do(_shape(x), x, counts, values,
                    __kernel__ (x, counts, values, pos) -> counts[_place_among(values, x[pos])] += 1)
    end
end

function places = _places_of_nonzero(vector)
    places = find(vector)[:, 1]
    places = reshape(places, numel(places))
end

% Where `value` is among ascending whole numbers. Most often they have no gaps.
function k = __device__ _place_among(values:'unchecked, value)
    k = clamp(int(value - values[0]), 0, numel(values) - 1)
    if values[k] != value
        k = 0
        last = numel(values) - 1
        while k < last
            middle = k + shr(last - k, 1)
            is_before = values[middle] < value
            k = is_before ? middle + 1 : k
            last = is_before ? last : middle
        end
    end
end

% What the functions on regions share.

function [] = _check_real(name, argument, x)
    if type(x, "string") || type(x, "cell") || type(x, "object") || type(x, "function") || !_is_real(x)
        error("`%s` of `%s` must be an array of real numbers, not a %s", argument, name, type(x))
    end
end

function y = _is_real(x)
    y = type(_zero_of(x)) == type(real(_zero_of(x))) || type(_zero_of(x) + 0) == "int"
end

function [] = _check_image(name, argument, x)
    _check_real(name, argument, x)
    if ndims(x) > 3
        error("`%s` takes an image or a volume, not the size %d; give it one channel or time at a time", name, size(x))
    end
end

function [] = _check_beside(name, argument, x, other_argument, other)
    _check_real(name, argument, x)
    if numel(x) != numel(other) || any(size(x, 0..2) != size(other, 0..2))
        error("`%s` of `%s` must have the size of `%s`, %d, not %d",
              argument, name, other_argument, size(other), size(x))
    end
end

function [] = _check_connectivity(name, connectivity, x)
    is_volume = ndims(x) == 3
    if !isscalar(connectivity) || !any(connectivity == (1..2+is_volume))
        choices = is_volume ? "1 (6 neighbours), 2 (18) or 3 (26)" : "1 (4 neighbours) or 2 (8)"
        error("the connectivity of `%s` must be %s, not %s", name, choices, connectivity)
    end
end

% Where each element needs a number of its own.
function [] = _check_countable(name, x)
    if numel(x) >= 2147483647
        error("`%s` takes fewer than 2^31 elements, not the size %d; work on it in parts", name, size(x))
    end
end

function y = _holds_integers(x)
    y = !isinf(_limit_of(x, 1))
end

function y = _are_whole(x)
    y = _holds_integers(x) || all(x == floor(x))
end

function y = _widest_float(x)
    y = _device_has_doubles() ? double(x) : single(x)
end

% The number `x` as a float of the type of `sample`.
function y = _like(sample, x)
    y = type(sample, type(single(0))) ? single(x) : double(x)
end

function y = _full_of(value, sizes)
    y = _uninit_like(value, sizes)
    _fill(y, value)
end
