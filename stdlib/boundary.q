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
    y = _extended(x, [rows, columns], size(x, 0..1) + 2 * int64([rows, columns]), mode)
end

% The `area` that starts `margins` before the image.
function y = _extended(x, margins, area, mode)
    y = _image_like(x, x, area)
    _parallel_leading(numel(margins), `y, x', `_reader(mode), margins, _extend')
end

function [] = __kernel__ _extend(y, x, read, margins, pos)
    y[pos] = read(x, _moved(pos, -margins))
end

% A function that reads a pixel under the named boundary mode.
function read = _reader(mode)
    match type(mode, "string") ? mode : "" with
    | "zero" -> read = __device__ (x:'safe, p) -> x[p]
    | "safe" -> read = _reader("zero")
    | "mirror" -> read = __device__ (x:'mirror, p) -> x[p]
    | "symmetric" -> read = __device__ (x:'symmetric, p) -> x[p]
    | "circular" -> read = __device__ (x:'circular, p) -> x[p]
    | "clamped" -> read = __device__ (x:'clamped, p) -> x[p]
    | _ -> error("a boundary mode is \"zero\", \"mirror\", \"symmetric\", \"circular\" or \"clamped\", not \"%s\"", mode)
    end
end

% An unwritten image with the element type of `sample`, the channels of `x`, and `area` as its first extents.
function y = _image_like(sample, x, area)
    extents = int64(area)
    if ndims(x) > numel(area)
        extents = int64(size(x))
        extents[0..numel(area)-1] = area
    end
    y = _uninit_like(sample, ndims(x) < 2 && numel(area) == 2 && area[0] == 1 ? area[1] : extents)
end
