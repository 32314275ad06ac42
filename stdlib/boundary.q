% Images

%% bound_extension(x, rows, columns, mode)
% Adds that many rows and columns on each side, filled by the mode: `"zero"`, `"mirror"`, `"symmetric"`,
% `"circular"` or `"clamped"`.
%
%     > print bound_extension([1, 2, 3], 0, 2, "mirror")
%     [3,2,1,2,3,2,1]
function y = bound_extension(x, rows:int, columns:int, mode)
    if min(rows, columns) < 0
        error("cannot extend an image by %d rows and %d columns", rows, columns)
    end
    y = _image_like(x, x, size(x, 0..1) + 2 * [int64(rows), int64(columns)])
    _parallel_pixels(`y, x', _reader(mode), rows, columns, _extend)
end

function [] = __kernel__ _extend(y, x, read, rows:int, columns:int, pos:ivec3)
    y[pos] = read(x, pos[0] - rows, pos[1] - columns, pos[2])
end

% A function that reads a pixel under the named boundary mode.
function read = _reader(mode)
    match type(mode, "string") ? mode : "" with
    | "zero" -> read = __device__ (x:'safe, i, j, c) -> x[i, j, c]
    | "safe" -> read = _reader("zero")
    | "mirror" -> read = __device__ (x:'mirror, i, j, c) -> x[i, j, c]
    | "symmetric" -> read = __device__ (x:'symmetric, i, j, c) -> x[i, j, c]
    | "circular" -> read = __device__ (x:'circular, i, j, c) -> x[i, j, c]
    | "clamped" -> read = __device__ (x:'clamped, i, j, c) -> x[i, j, c]
    | _ -> error("a boundary mode is \"zero\", \"mirror\", \"symmetric\", \"circular\" or \"clamped\", not \"%s\"", mode)
    end
end

% An unwritten image with the element type of `sample`, the channels of `x`, and `area` as rows and columns.
function y = _image_like(sample, x, area)
    extents = int64(size(x))
    extents[0] = area[0]
    extents[1] = area[1]
    y = _uninit_like(sample, ndims(x) < 2 && area[0] == 1 ? area[1] : extents)
end

% The [row, column] of a mask that lies on the pixel: the one given, or else the middle.
function centre = _centre_of(mask, given)
    if size(mask, 2) != 1 || size(mask, 3) != 1
        error("a mask is a vec or a mat, so its size cannot be %d", size(mask))
    elseif isempty(given)
        centre = [shr(size(mask, 0) - 1, 1), shr(size(mask, 1) - 1, 1)]
    elseif numel(given) == 2 && all(given == floor(given))
        centre = int(reshape(given, 2))
    else
        error("the centre of a mask is [row, column] in whole numbers, not %s", given)
    end
end
