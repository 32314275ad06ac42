% Reducing and ordering

%% find(x)
% A row of indices for each nonzero element, in row-major order. A vec counts as one row.
%
%     > print find([4, 0, 7] > 1)
%     [[0,0],
%      [0,2]]

%% cumsum(x[, d])
%% cumprod(x[, d])
% Running sums or products along `d`, by default the first dimension whose extent is not 1. With `--quasar`, those
% of a matrix run along its rows by default.
%
%     > print cumsum([1, 2, 3, 4]), cumprod([1, 2, 3, 4])
%     [1,3,6,10] [1,2,6,24]
function y = cumsum(x)
    y = cumsum(x, _running_dimension(x, "cumsum"))
end

function y = cumsum(x, d:int)
    y = _scan(x, d, _total_of(x, 0), _add, _run_length())
end

function y = cumprod(x)
    y = cumprod(x, _running_dimension(x, "cumprod"))
end

function y = cumprod(x, d:int)
    y = _scan(x, d, _total_of(x, 1), _multiply, _longest_product(x))
end

% Integers come to the same in any order, and so, very nearly, do singles that are added as doubles. Their runs may
% be long, with lanes along them. Other numbers take short runs, each in order.
function y = _scan(x, d, start, combine, longest)
    y = _uninit_like(start, _shape(x))
    kernel = _scan_run
    is_long = numel(x) > _scanned_run_length() && size(x, d) > longest
    if is_long && (type(start, "int64") || type(start, type(single(0))) && _device_has_doubles())
        start = type(start, "int64") ? start : double(start)
        % Whole lines take one pass, so they are cut only if they are too few to keep the device busy.
        lines = idiv(numel(x), size(x, d))
        if prod(size(x, 0..d)) == numel(x)
            longest = lines >= _enough_lines() ? size(x, d) : _scanned_run_length()
            kernel = _scan_run_by_lanes
        else
            parts = idiv(_enough_columns() - 1, lines) + 1
            longest = max(longest, idiv(size(x, d) - 1, parts) + 1)
        end
    end
    _scan_into(y, x, d, start, combine, longest, kernel)
end

function [] = _scan_into(y, x, d, start, combine, longest, kernel)
    [run, runs] = _runs(size(x, d), longest)
    earlier = x
    if runs > 1
        totals = _run_totals(x, d, start, combine, longest)
        earlier = _uninit_like(start, _shape(totals))
        _scan_into(earlier, totals, d, start, combine, longest, kernel)
    end
    _parallel_along(d, runs, `y, x, earlier', `run, start, combine, runs > 1 ? _total_before : _no_total, kernel')
end

function total = __device__ _total_before(earlier, start, pos)
    total = pos[1] > 0 ? earlier[pos[0], pos[1] - 1, pos[2]] : start
end

function total = __device__ _no_total(earlier, start, pos)
    total = start
end

function [] = __kernel__ _scan_run(y, x, earlier, run:int, start, combine, before, pos:ivec3)
    total = before(earlier, start, pos)
    for k = 0..run-1
        total = combine(total, x[pos[0], run * pos[1] + k, pos[2]])
        y[pos[0], run * pos[1] + k, pos[2]] = total
    end
end

function [] = __kernel__ _scan_run_by_lanes(y:'unchecked, x:'unchecked, earlier, run:int, start, combine, before, pos:ivec3)
    total = before(earlier, start, pos)
    {!parallel for}
    for k = run*pos[1].._last_of_run(run * pos[1], run, size(x, 1))
        total = combine(total, x[pos[0], k, pos[2]])
        y[pos[0], k, pos[2]] = total
    end
end

% The kernels of masks. `starts` has an item for each run of the mask: how many elements the earlier runs select.
function [] = _count_selected(mask, counts)
    parallel_do(numel(counts), mask, counts, _scanned_run_length(), _count_run)
end

function [] = _take_selected(y, x, mask, starts)
    parallel_do(numel(starts), y, mask, starts, _scanned_run_length(), _element_of(x), _take_run)
end

function [] = _find_selected(y, mask, starts)
    parallel_do(numel(starts), y, mask, starts, _scanned_run_length(), __device__ (k) -> k, _take_run)
end

function [] = _spread_selected(y, x, mask, starts)
    parallel_do(numel(starts), y, x, mask, starts, _scanned_run_length(), _spread_run)
end

function item = _element_of(x:'unchecked)
    item = __device__ (k) -> x[k]
end

function last = __device__ _last_of_run(first, run, extent)
    last = first + min(run, extent - first) - 1
end

function [] = __kernel__ _count_run(mask:'unchecked, counts, run:int, pos:int)
    count = 0
    for k = run*pos.._last_of_run(run * pos, run, numel(mask))
        count += mask[k] != 0
    end
    counts[pos] = count
end

function [] = __kernel__ _take_run(y:'unchecked, mask:'unchecked, starts, run:int, item, pos:int)
    at = starts[pos]
    for k = run*pos.._last_of_run(run * pos, run, numel(mask))
        % Loading every element is quicker than loading some.
        value = item(k)
        if mask[k] != 0
            y[at] = value
            at += 1
        end
    end
end

function [] = __kernel__ _spread_run(y:'unchecked, x, mask:'unchecked, starts, run:int, pos:int)
    at = starts[pos]
    for k = run*pos.._last_of_run(run * pos, run, numel(mask))
        y[k] = x[at]
        at += mask[k] != 0
    end
end

% A row of indices for each row-major offset.
function y = _unflatten(offsets, extents)
    rank = numel(extents)
    strides = [1, 1, 1, 1, 1, 1]
    for d = rank-2..-1..0
        strides[d] = strides[d + 1] * extents[d + 1]
    end
    y = _uninit_like(0, [numel(offsets), rank])
    parallel_do(numel(offsets), y, offsets, strides, _unflatten_one)
end

function [] = __kernel__ _unflatten_one(y, offsets, strides:ivec6, pos:int)
    rest = offsets[pos]
    for d = 0..size(y, 1)-2
        y[pos, d] = idiv(rest, strides[d])
        rest = mod(rest, strides[d])
    end
    y[pos, size(y, 1) - 1] = rest
end
