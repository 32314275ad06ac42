% Reducing and ordering

%% any(x[, d])
%% all(x[, d])
% Whether some element is nonzero, and whether every one is: of all elements, or along dimension `d`, which stays with
% extent 1.
%
%     > print any([0, 2]), all([0, 2]), all([[1, 0], [3, 4]], 0)
%     1 0 [[1,0]]
function y = _any_along(x, d)
    y = _fold(x, d, 0 != 0, __device__ (a, b) -> max(a, b != 0), _run_length())
end

function y = _all_along(x, d)
    y = _fold(x, d, 0 == 0, __device__ (a, b) -> min(a, b != 0), _run_length())
end

%% var(x[, d])
%% std(x[, d])
% The variance and the standard deviation of all elements, or along dimension `d`, which stays with extent 1. They
% divide by n-1, and one element gives 0. Large integers are not rounded first.
%
%     > print var([1, 3, 5]), std([1, 3, 5]), var([[1, 2], [3, 8]], 0)
%     4 2 [[2,18]]

%% median(x[, d])
% The middle element, or the mean of the middle two: of all elements, or along dimension `d`, which stays with extent 1.
% NaN if there is a NaN, or no element.
%
%     > print median([8, 1, 3, 4]), median([[1, 9], [2, 0], [7, 4]], 0)
%     3.5 [[2,4]]

%% quantile(x, q[, d])
% The value that lies the fraction `q` of the way through the sorted elements, interpolated linearly as in NumPy. `q` is
% from 0 to 1, and without `d` it may be a vector. Otherwise it is like `median`, which is the quantile at 0.5.
%
%     > print quantile([40, 10, 30, 20], 0.9), quantile(0..100, [0.25, 1])
%     37 [25,100]

%% histcounts(x, n, [lo, hi])
% An `ivec` of counts in `n` equal bins, as NumPy's `histogram` gives. An edge belongs to the bin above it, but `hi` to
% the last. Values outside the range, and NaN, are left out. If `lo` equals `hi`, the range is 1 wide around them.
%
%     > print histcounts([0, 1, 1.5, 4, 5, nan], 4, [0, 4])
%     [1,2,0,1]
function [] = _count_in_bins(x, counts, edges, half, half_start, scale)
    parallel_do(_shape(x), x, counts, edges, half, half_start, scale, _count_in_bin)
end

% The bin is estimated, from halves so that no difference overflows, and the edges then decide.
function [] = __kernel__ _count_in_bin(x, counts:'unchecked, edges:'unchecked, half, half_start, scale, pos)
    value = x[pos]
    last = numel(counts) - 1
    if value >= edges[0] && value <= edges[last + 1]
        bin = clamp(int((value * half - half_start) * scale), 0, last)
        while value < edges[bin]
            bin -= 1
        end
        while bin < last && value >= edges[bin + 1]
            bin += 1
        end
        counts[bin] += 1
    end
end
