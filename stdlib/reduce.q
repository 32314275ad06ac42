% Reducing and ordering

%% sum(x[, d])
%% prod(x[, d])
%% mean(x[, d])
% The sum, product or mean of all elements, or along dimension `d`, which stays with extent 1. Sums and products
% of integers are `int64`. A result that fits its type is not lost to an overflow on the way.
%
%     > x = [[1, 2, 3], [4, 5, 6]]
%     > print sum(x), prod(x), mean(x), sum(x, 0)
%     21 720 3.5 [[5,7,9]]
function y = _sum_along(x, d)
    start = _start_of_sum(x, d)
    y = _fold(x, d, start, _add, _run_length())
    if type(start) != type(_total_of(x, 0))
        y = single(y)
    end
end

% A long run of singles is added in double, so that it does not drift.
function start = _start_of_sum(x, d)
    start = _total_of(x, 0)
    is_long = min(size(x, d), _folded_run_length(x, d)) > _run_length()
    if is_long && type(start) == type(single(0)) && _device_has_doubles()
        start = double(start)
    end
end

% For floats, in lines of one run. A sum that overflows on the way is taken again, scaled down.
function y = _sum_of_short_lines(x, d)
    y = _with_extent(x, x, d, 1)
    _parallel_along(d, 1, `y, x', `_start_of_sum(x, d), _sum_line')
end

function [] = __kernel__ _sum_line(y, x:'unchecked, zero, pos:ivec3)
    total = zero
    for k = 0..size(x, 1)-1
        total += x[pos[0], k, pos[2]]
    end
    if !isfinite(total)
        total = zero
        for k = 0..size(x, 1)-1
            total += x[pos[0], k, pos[2]] * 2^-44
        end
        total *= 2^44
    end
    y[pos] = total
end

function y = _prod_along(x, d)
    y = _fold(x, d, _total_of(x, 1), _multiply, _longest_product(x))
end

%% mindim(x, d)
%% maxdim(x, d)
% The least or greatest element along dimension `d`, which stays with extent 1. NaN is ignored.
%
%     > x = [[1, 8, 3], [4, 5, 6]]
%     > print mindim(x, 0), maxdim(x, 0)
%     [[1,5,3]] [[4,8,6]]
function y = _mindim_along(x, d)
    y = _extreme_along(x, d, _limit_of(x, 1), __device__ (a, b) -> min(a, b))
end

function y = _maxdim_along(x, d)
    y = _extreme_along(x, d, _limit_of(x, -1), __device__ (a, b) -> max(a, b))
end

function y = _extreme_along(x, d, limit, choose)
    if size(x, d) == 0
        error("the size %d is empty along dimension %d, so it has no least or greatest element there", size(x), d)
    end
    % NaN gives way to every number, and remains only where there is none.
    y = _fold(x, d, isinf(limit) ? limit - limit : limit, choose, _run_length())
end

%% dotprod(a, b)
% The sum of `a .* b`. Neither is conjugated.
%
%     > print dotprod([1, 2], [3, 4])
%     11
function y = _dotprod(a, b)
    y = sum(a[:] .* b[:])
end

%% norm(x)
% The Euclidean length of a vector or of all elements of a cube; of a matrix, its largest singular value.
%
%     > print norm([3, 4])
%     5
function y = _spectral_norm(x)
    y = all(isfinite(x)) ? max(svd(x)) : sum(abs(x))
end

function y = __device__ _add(a, b)
    y = a + _wrap_to_int64(b)
end

function y = __device__ _multiply(a, b)
    y = a * _wrap_to_int64(b)
end

% `value` in the type that totals of `x` have.
function y = _total_of(x, value)
    y = _wrap_to_int64(_zero_of(x)) + value
end

% Floats are multiplied in order, since the product of a part may overflow where that of the whole does not.
function n = _longest_product(x)
    n = type(_total_of(x, 0), "int64") ? _run_length() : 2147483647
end

% Folds and scans cut each line into short runs, and then treat the totals of the runs likewise.
% So a long line keeps the device busy, and rounding errors grow only with the logarithm of its length.
function [run, runs] = _runs(extent, longest)
    run = min(extent, longest)
    runs = idiv(max(extent, 1) - 1, longest) + 1
end

function y = _fold(x, d, start, combine, longest)
    longest = max(longest, _folded_run_length(x, d))
    y = _run_totals(x, d, start, combine, longest)
    while size(y, d) > 1
        y = _run_totals(y, d, start, combine, longest)
    end
end

function y = _run_totals(x, d, start, combine, longest)
    [run, runs] = _runs(size(x, d), longest)
    y = _with_extent(start, x, d, runs)
    _parallel_along(d, runs, `y, x', `run, start, combine, _fold_run')
end

function [] = __kernel__ _fold_run(y, x:'unchecked, run:int, start, combine, pos:ivec3)
    total = start
    for k = run*pos[1]..min(run * pos[1] + (run - 1), size(x, 1) - 1)
        total = combine(total, x[pos[0], k, pos[2]])
    end
    y[pos] = total
end
