% Making arrays

%% zeros(sizes...)
%% ones(sizes...)
% An array of `scalar` filled with 0 or 1. The sizes are separate arguments or one vector. A single size gives
% a vec, not a square. With `--quasar`, so do the sizes `[1, n]`.
%
%     > print zeros(3), size(ones([2, 5]))
%     [0,0,0] [2,5]

%% uninit(sizes...)
% An array whose elements are yet to be written: the cheapest result for a kernel to fill. `--check` reports
% a read of an element that was never written.
%
%     > print size(uninit(4, 6, 3))
%     [4,6,3]

%% vec(n)
%% mat(rows, columns)
%% cube(rows, columns, channels)
%% ivec(n)
%% cvec(n)
%% cmat(rows, columns)
%% ccube(rows, columns, channels)
% An array of zeros of that type. `vec[T](n)`, `mat[T](...)` and `cube[T](...)` have the element type `T`.
%
%     > print vec(2), ivec(2), cvec(1), size(mat(2, 3)), size(cmat(2, 3))
%     [0,0] [0,0] [0+0i] [2,3] [2,3]
%     > print type(cube(2, 2, 3)), type(ccube(2, 2, 3)), type(cube[uint8](2, 2, 3))
%     cube ccube cube[uint8]

%% rand(sizes...)
%% randn(sizes...)
%% seed(n)
% Random numbers, uniform in [0,1) or standard normal; with no sizes, one number. After `seed(n)` the same
% numbers follow on every device. `rand()` also works in kernels.
%
%     > seed(7); a = rand(4); seed(7); b = rand(4)
%     > print all(a == b), size(randn(2, 3))
%     1 [2,3]

%% copy(x)
% A duplicate that shares nothing with `x`, also of the arrays in a cell or object. Assignment alone shares.
%
%     > a = [1, 2]; b = copy(a); b[0] = 9
%     > print a, b
%     [1,2] [9,2]

%% eye(n)
%% eye(rows, columns)
% The identity matrix.
%
%     > print eye(2)
%     [[1,0],
%      [0,1]]
function y = eye(sizes)
    if numel(sizes) < 1 || numel(sizes) > 2
        error("`eye` takes one or two sizes, not %s", sizes)
    end
    y = eye(sizes[0], sizes[numel(sizes) - 1])
end

function y = eye(rows, columns)
    y = zeros(rows, columns)
    for i = 0..min(size(y))-1
        y[i, i] = 1
    end
end

%% linspace(first, last, n = 100)
% `n` evenly spaced values that include both ends.
%
%     > print linspace(0, 1, 5)
%     [0,0.25,0.5,0.75,1]
function y = linspace(first, last, n:int = 100)
    y = first + (1.0 * last - first) * (0..n-1) / (n - 1)
    if n > 0
        y[n - 1] = last
    end
end

%% [x, y] = meshgrid(xs[, ys])
% The coordinates of a grid, as in MATLAB: each row of `x` is `xs`, and each column of `y` is `ys`, by default `xs` too.
%
%     > [x, y] = meshgrid(1..3, [10, 20])
%     > print x + y
%     [[11,12,13],
%      [21,22,23]]
function [x, y] = meshgrid(xs)
    [x, y] = meshgrid(xs, xs)
end

function [x, y] = meshgrid(xs, ys)
    if numel(xs) > max(size(xs)) || numel(ys) > max(size(ys))
        error("`meshgrid` takes vectors, not the sizes %d and %d", size(xs), size(ys))
    end
    x = repmat(reshape(xs, 1, numel(xs)), numel(ys), 1)
    y = repmat(reshape(ys, numel(ys), 1), 1, numel(xs))
end

function [] = _fill(y, value)
    parallel_do(_shape(y), y, value, __kernel__ (y, value, pos) -> y[pos] = value)
end

function [] = _copy_into(x, y)
    parallel_do(_shape(y), x, y, __kernel__ (x, y, pos) -> y[pos] = x[pos])
end

function [] = _fill_uniform(y)
    parallel_do(_shape(y), y, __kernel__ (y, pos) -> y[pos] = rand())
end

function [] = _fill_normal(y)
    parallel_do(_shape(y), y, __kernel__ (y, pos) -> y[pos] = _box_muller(rand(), rand()))
end

function y = _box_muller(u, v)
    y = sqrt(-2 * log(1 - u)) .* cos(2 * pi * v)
end

% The extents of an array, of which a vec has one.
function extents = _shape(x)
    extents = ndims(x) < 2 ? [numel(x)] : size(x)
end
