% Size and shape

%% size(x)
%% size(x, dimensions)
% The extents of `x`, or those of the given dimensions, which count from 0. A vec has the size `[1,n]`, and the
% extents beyond the rank are 1. `[rows, columns] = size(x)` takes them apart.
%
%     > x = zeros(4, 6, 3)
%     > print size(x), size(x, 1), size(x, 0..1), size([7, 8, 9])
%     [4,6,3] 6 [4,6] [1,3]

%% numel(x)
%% ndims(x)
% The number of elements (of a string, its bytes), and the rank: 0 for a number, 1 for a vec, 2 for a mat.
%
%     > print numel(zeros(4, 6)), ndims(zeros(4, 6)), ndims([1, 2])
%     24 2 1

%% isempty(x)
%% isscalar(x)
% Whether `x` has no elements, and whether it is a number or an array of one.
%
%     > print isempty([]), isscalar(3), isscalar([1, 2])
%     1 1 0

%% type(x)
%% type(x, name)
% The name of the type of `x`, or whether it is `name`.
%
%     > print type(1), type(0.5), type(eye(2)), type("a", "string")
%     int scalar mat 1

%% reshape(x, sizes...)
% A copy with the same elements in row-major order and another shape. One of several sizes may be `[]`, for the
% extent that the others leave. `x` may also be a cell or an array of instances.
%
%     > print reshape(1..6, [2, 3]), size(reshape(1..6, [], 2))
%     [[1,2,3],
%      [4,5,6]] [3,2]

%% squeeze(x)
% A copy without the dimensions of extent 1.
%
%     > print size(squeeze(zeros(3, 1, 5)))
%     [3,5]
function y = squeeze(x)
    extents = size(x)
    kept = extents[extents != 1]
    y = ndims(x) == 0 ? x : reshape(x, isempty(kept) ? 1 : kept)
end

%% transpose(x)
% Exchanges rows and columns, of each channel apart. A vec becomes a column. Complex values stay as they are.
%
%     > print transpose([[1, 2, 3], [4, 5, 6]])
%     [[1,4],
%      [2,5],
%      [3,6]]
function y = transpose(x)
    extents = size(x)
    extents[0..1] = extents[[1, 0]]
    if ndims(x) == 0
        y = x
    elseif min(extents[0], extents[1]) == 1
        y = reshape(x, extents)
    elseif ndims(x) == 2 && type(x, "cell")
        y = cell(extents)
        for i = 0..extents[0]-1
            for j = 0..extents[1]-1
                y[i, j] = x[j, i]
            end
        end
    elseif ndims(x) > 3
        y = shuffledims(x, horzcat([1, 0], 2..ndims(x)-1))
    else
        y = _uninit_like(x, extents)
        extents[0] = shr(extents[0] - 1, 3) + 1
        parallel_do(extents, y, x, _transpose_eight)
    end
end

% Each position moves eight neighbours, so that a fetched cache line is used before it is evicted.
function [] = __kernel__ _transpose_eight(y, x, pos:ivec3)
    for k = 0..7
        y[8 * pos[0] + k, pos[1], pos[2]] = x[pos[1], 8 * pos[0] + k, pos[2]]
    end
end

%% shuffledims(x, order)
% Permutes the dimensions: dimension `d` of the result is dimension `order[d]` of `x`.
%
%     > print size(shuffledims(zeros(4, 6, 3), [2, 0, 1]))
%     [3,4,6]
function y = shuffledims(x, order)
    rank = numel(order)
    if rank < ndims(x) || rank > 6 || any(sort(reshape(order, rank)) != (0..rank-1))
        error("the order %d must name each dimension of the size %d once, counting from 0", order, size(x))
    end
    if rank < 2
        y = copy(x)
        return
    end
    place = [0, 1, 2, 3, 4, 5]
    place[order] = 0..rank-1
    y = _uninit_like(x, size(x, order))
    parallel_do(size(y), y, ndims(x) < 2 ? reshape(x, size(x)) : x, place, _shuffle)
end

function [] = __kernel__ _shuffle(y, x, place:ivec6, pos:ivec6)
    y[pos[0], pos[1], pos[2], pos[3], pos[4], pos[5]] =
        x[pos[place[0]], pos[place[1]], pos[place[2]], pos[place[3]], pos[place[4]], pos[place[5]]]
end

% Runs a kernel over [row, column, channel] of the first array in a cell. Whatever their ranks, the kernel
% gets all arrays of the cell as cubes, and then the other arguments.
function [] = _parallel_pixels(arrays, ...others)
    _parallel_along(1, size(arrays[0], 1), arrays, others)
end

%% ind2pos(sizes, i)
%% pos2ind(sizes, p)
% The position of the element with the row-major index `i` in an array of these sizes, and the index of the position
% `p`. Both must lie inside. They also work in kernels.
%
%     > print ind2pos([4, 5], 13), pos2ind([4, 5], [2, 3])
%     [2,3] 13
function p = ind2pos(sizes, i)
    if numel(i) != 1
        error("`ind2pos` takes one index")
    end
    rest = int64(i[0])
    if rest != i[0] || rest < 0 || rest >= prod(int64(sizes))
        error("the index of `ind2pos` must be whole, at least 0 and below the product of the sizes")
    end
    p = int(0 * sizes)
    for d = numel(sizes)-1..-1..0
        p[d] = mod(rest, int(sizes[d]))
        rest = idiv(rest, int(sizes[d]))
    end
end

function i = pos2ind(sizes, p)
    if numel(p) != numel(sizes)
        error("the position of `pos2ind` needs an item for each size")
    end
    whole = int64(0)
    for d = 0..numel(sizes)-1
        if int(p[d]) != p[d] || p[d] < 0 || p[d] >= sizes[d]
            error("the position of `pos2ind` must be whole and lie inside the sizes")
        end
        whole = whole * int(sizes[d]) + int(p[d])
    end
    i = whole > 2147483647 ? whole : int(whole)
end

% An unwritten array with the element type of `sample`, and the size of `x` but for dimension d.
function y = _with_extent(sample, x, d, extent)
    extents = size(x, 0..max(ndims(x) - 1, max(d, 1)))
    extents[d] = extent
    y = _uninit_like(sample, ndims(x) < 2 && extents[0] == 1 && d < 2 ? extents[1] : extents)
end
