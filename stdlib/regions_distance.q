% Regions

%% bwdist(x[, spacing])
% The Euclidean distance from each element to the nearest nonzero one, or `inf` if there is none. `spacing` has the
% size of an element along each dimension. For the depth inside a mask, take `bwdist(!mask)`.
%
%     > print bwdist([0, 0, 1, 0]), bwdist([[1, 0], [0, 0]], [3, 4])[1, :]
%     [2,1,0,1] [3,5]
function y = bwdist(x)
    _check_image("bwdist", "x", x)
    y = bwdist(x, ones(numel(size(x))))
end

% The first pass counts the steps to the nearest nonzero element of a line. Each other dimension then adds its squares,
% as Meijster and Felzenszwalb do: every element of a line stands for a parabola, and the lowest one is wanted at each
% place. All passes work in the result.
function y = bwdist(x, spacing)
    _check_image("bwdist", "x", x)
    _check_real("bwdist", "spacing", spacing)
    rank = numel(size(x))
    spacing = ndims(x) < 2 && numel(spacing) == 1 ? [1, 1] * spacing : spacing
    if numel(spacing) != rank || !all(spacing > 0 && isfinite(spacing))
        error("the spacing of `bwdist` must be %d positive numbers, one for each dimension of the size %d, not %s",
              rank, size(x), spacing)
    end
    y = uninit(_shape(x))
    if isempty(x)
        return
    end
    % A power of two changes no digit, and keeps squares within range.
    unit = exp2(floor(log2(double(max(spacing)))))
    weight = d -> _widest_float((double(spacing[:][d]) / unit)^2)
    % Only the first pass can share a line among threads, so it takes a dimension that leaves few lines.
    longest = argmax(size(x))
    first = idiv(numel(x), size(x, longest)) < min(size(x, longest), _enough_lines()) ? longest : rank - 1
    _parallel_along(first, 1, `y, x', `_count_steps')
    weight_of_steps = weight(first)
    for pass = 1..rank-1
        d = periodize(first - pass, rank)
        _add_squares_along(y, d, weight(d), weight_of_steps, _widest_float(pass == rank - 1 ? unit : 0))
        weight_of_steps *= 0
    end
end

function [] = __kernel__ _count_steps(y:'unchecked, x:'unchecked, pos:ivec3)
    n = size(x, 1)
    last = -1
    for k = 0..n-1
        last = max(last, x[pos[0], k, pos[2]] != 0 ? k : -1)
        y[pos[0], k, pos[2]] = last >= 0 ? scalar(k - last) : inf
    end
    next = n
    for k = n-1..-1..0
        steps = y[pos[0], k, pos[2]]
        next = min(next, steps == 0 ? k : n)
        y[pos[0], k, pos[2]] = next < n ? min(steps, scalar(next - k)) : steps
    end
end

% `y` holds steps if they have a weight, and else squares. With a `unit` it then gets distances, and else squares.
function [] = _add_squares_along(y, d, weight, weight_of_steps, unit)
    n = size(y, d)
    before = int(idiv(prod(size(y, 0..d)), n))
    after = int(idiv(idiv(numel(y), n), before))
    lines = max(idiv(_enveloped_count(), n), 1)
    columns = min(after, lines)
    rows = min(before, idiv(lines, columns))
    heights = uninit(rows, n, columns)
    starts = _uninit_like(0, size(heights))
    below = _uninit_like(0, size(heights))
    for row = 0..rows..before-1
        for column = 0..columns..after-1
            grid = [min(rows, before - row), 1, min(columns, after - column)]
            _parallel_along(d, grid, `y',
                            `heights, starts, below, row, column, weight, weight_of_steps, unit, _lower_envelope')
        end
    end
end

% The parabolas that are lowest somewhere form a stack. Each is kept at its own place, with its height, the place from
% which it is the lowest, and the one below it. So neighbouring lines store side by side.
function [] = __kernel__ _lower_envelope(y:'unchecked, heights:'unchecked, starts:'unchecked, below:'unchecked, row:int,
                                         column:int, weight, weight_of_steps, unit, pos:ivec3)
    [i, j, n] = [pos[0], pos[2], size(y, 1)]
    top = -1
    start = -1
    height = weight * inf
    for k = 0..n-1
        heights[i, k, j] = y[row + i, k, column + j]
    end
    for k = 0..n-1
        own = _squared(heights[i, k, j], weight_of_steps)
        if own < inf
            from = _first_lower(top, height, k, own, weight)
            while from <= start
                top = below[i, top, j]
                start = top >= 0 ? starts[i, top, j] : -1
                height = top >= 0 ? _squared(heights[i, top, j], weight_of_steps) : height
                from = _first_lower(top, height, k, own, weight)
            end
            if from < n
                below[i, k, j] = top
                starts[i, k, j] = from
                top = k
                start = from
                height = own
            end
        end
    end
    for k = n-1..-1..0
        if k < start
            top = below[i, top, j]
            start = starts[i, top, j]
            height = _squared(heights[i, top, j], weight_of_steps)
        end
        square = height + weight * (k - top) * (k - top)
        y[row + i, k, column + j] = unit > 0 ? unit * sqrt(square) : square
    end
end

function y = __device__ _squared(value, weight_of_steps)
    y = weight_of_steps > 0 ? weight_of_steps * value * value : weight_of_steps + value
end

% The first place at which the parabola at `b` is lower than the earlier one at `a`, if there is one.
function k = __device__ _first_lower(a, height_a, b, height_b, weight)
    k = a < 0 ? 0 : int(((height_b - height_a) / (weight * (b - a)) + a + b) * 0.5 + 1)
    k = max(k, 0)
end
