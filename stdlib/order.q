% Reducing and ordering

%% sort(x[, d])
%% argsort(x[, d])
% A copy in ascending order along `d`, by default the first dimension whose extent is not 1. NaN comes last.
% `argsort` gives the indices along `d` that the sorted elements had. Equal elements keep their order, -0 and 0 too.
%
%     > print sort([5, -2, 9, 5]), argsort([5, -2, 9, 5])
%     [-2,5,5,9] [1,0,3,2]

%% argmin(x[, d])
%% argmax(x[, d])
% Where the first least or greatest element is: its row-major index, or its index along `d`, which stays with extent 1.
% NaN is ignored, and only NaNs give 0. Without `d` they also work in kernels.
%
%     > x = [[4, 1, 7], [3, 9, 1]]
%     > print argmin(x), ind2pos(size(x), argmax(x)), argmax(x, 0)
%     1 [1,1] [[0,1,0]]
function i = _index_of_extreme(x, is_least)
    % One pass over the vec finds the run that holds it.
    run = _run_length() * _run_length()
    choose = is_least ? (__device__ (a, b) -> min(a, b)) : (__device__ (a, b) -> max(a, b))
    find_in = is_least ? argmin : argmax
    start = run * find_in(_run_totals(x, 1, x[0], choose, run))
    i = start + find_in(x[start..start+min(run, numel(x) - start)-1])
end

function y = _index_of_extreme_along(x, d, is_least)
    wanted = is_least ? mindim(x, d) : maxdim(x, d)
    % Where the items of a run are adjacent, lanes share it.
    are_adjacent = prod(size(x, 0..d)) == numel(x)
    [run, runs] = _runs(size(x, d), _run_length() * (are_adjacent ? _run_length() : 1))
    y = _with_extent(0, x, d, runs)
    _parallel_along(d, runs, `y, x, wanted', `run, _first_in_run')
    y = runs > 1 ? mindim(y, d) : y
end

function [] = __kernel__ _first_in_run(y, x, wanted, run:int, pos:ivec3)
    extreme = wanted[pos[0], 0, pos[2]]
    start = run * pos[1]
    first = 2147483647
    for k = 0..min(run, size(x, 1) - start)-1
        first = min(first, x[pos[0], start + k, pos[2]] == extreme ? start + k : 2147483647)
    end
    y[pos] = isnan(extreme) ? 0 : first
end

%% unique(x)
% The distinct values, ascending, as a vec of the same element type. All NaNs count as one value.
%
%     > print unique([[3, 1], [3, 2]])
%     [1,2,3]
function y = _without_repeats(sorted)
    n = numel(sorted)
    if n < 2
        y = sorted
        return
    end
    is_new = _uninit_like(n > 0, n)
    is_new[0] = n > 0
    is_new[1..n-1] = sorted[1..n-1] != sorted[0..n-2] && !isnan(sorted[0..n-2])
    y = sorted[is_new]
end
