% Images

%% imerode(x, mask[, centre])
%% imdilate(x, mask[, centre])
% The least value under the nonzero elements of `mask`, or the greatest under those of the reflected mask. Pixels
% outside the image do not count, nor do NaNs unless there is nothing else. `centre` is as for `imfilter`.
% A rectangle or a line takes about the same time at any size; for other masks the time grows with their height.
%
%     > print imerode([0, 1, 1, 1, 0], ones(3)), imdilate([0, 0, 1, 0, 0], ones(3))
%     [0,0,1,0,0] [0,1,1,1,0]
function y = imerode(x, mask, centre = [])
    y = _morph(x, mask, centre, _limit_of(x, 1), __device__ (a, b) -> min(a, b), __device__ (offset) -> offset)
end

function y = imdilate(x, mask, centre = [])
    y = _morph(x, mask, centre, _limit_of(x, -1), __device__ (a, b) -> max(a, b), __device__ (offset) -> -offset)
end

%% imopen(x, mask[, centre])
%% imclose(x, mask[, centre])
% Erosion and then dilation, which removes bright specks; or the reverse, which fills dark gaps.
%
%     > x = [0, 1, 0, 1, 1, 1, 0]
%     > print imopen(x, ones(3)), imclose(x, ones(3))
%     [0,0,0,1,1,1,0] [1,1,1,1,1,1,1]
function y = imopen(x, mask, centre = [])
    y = imdilate(imerode(x, mask, centre), mask, centre)
end

function y = imclose(x, mask, centre = [])
    y = imerode(imdilate(x, mask, centre), mask, centre)
end

function y = _morph(x, mask, centre, limit, choose, orient)
    centre = _centre_of(mask, centre)
    % NaN gives way to every number, and remains only where there is none.
    start = isinf(limit) ? limit - limit : limit
    if numel(mask) <= _plain_mask_count()
        y = _uninit_like(x)
        _parallel_pixels(`y, x, mask', centre[0], centre[1], start, choose, orient, _extreme_under_mask)
    else
        y = _extreme_by_runs(x, mask, centre, orient(1), start, choose)
    end
    % Where the mask covers no pixel at all, the limit is the result. Most masks cover their own, and need no test.
    if isinf(limit) && !_covers(mask, centre)
        pixels = _uninit_like(uint8(0), size(x, 0..1))
        _fill(pixels, uint8(1))
        covered = _morph(pixels, mask, centre, uint8(0), __device__ (a, b) -> max(a, b), orient)
        _parallel_pixels(`y, covered', limit, _unless_covered)
    end
end

function [] = __kernel__ _unless_covered(y, covered, limit, pos:ivec3)
    y[pos] = covered[pos[0], pos[1], 0] ? y[pos] : limit
end

function y = _covers(mask, place)
    y = all(place >= 0 && place < size(mask, 0..1)) && reshape(mask, size(mask, 0..1))[place[0], place[1]] != 0
end

function [] = __kernel__ _extreme_under_mask(y, x, mask, up:int, left:int, start, choose, orient, pos:ivec3)
    best = start
    for k = 0..size(mask, 0)-1
        for l = 0..size(mask, 1)-1
            i = pos[0] + orient(k - up)
            j = pos[1] + orient(l - left)
            counts = mask[k, l, 0] != 0 && i >= 0 && i < size(x, 0) && j >= 0 && j < size(x, 1)
            best = counts ? choose(best, x[i, j, pos[2]]) : best
        end
    end
    y[pos] = best
end

% A box is a window along one dimension and then along the other. Any other mask is cut into runs of a few lengths.
% The extreme of all runs of one length is a window over the extreme of the pixels at which they start. Long windows
% are made of shorter ones, so the work on the longest runs goes on, as in Horner's rule, with that on the next.
function y = _extreme_by_runs(x, mask, centre, direction, start, choose)
    area = size(x, 0..1)
    [corner, extents, groups] = _plan_mask(mask, centre, direction, area)
    if isempty(groups)
        y = _extreme_of_boxes(x, corner, extents, area, start, choose)
        return
    end
    padded = _padded(x, corner, area + extents - 1, start)
    for g = 0..numel(groups)-1
        length = groups[g][0]
        longer = g > 0 ? _lengthen(y, 1, length, groups[g - 1][0], x, choose) : padded
        y = _image_like(x, x, area + [0, length - 1])
        first = g > 0 ? (__device__ (longer:'unchecked, pos, start) -> longer[pos]) :
                        (__device__ (longer, pos, start) -> start)
        _parallel_pixels(`y, padded, longer', groups[g][1], first, start, choose, _extreme_at_offsets)
    end
end

% The `area` from `corner` on, with `start` outside the image.
function y = _padded(x, corner, area, start)
    y = _image_like(x, x, area)
    _parallel_pixels(`y, x', corner[0], corner[1], start, _pad)
end

function [] = __kernel__ _pad(y, x, top:int, left:int, start, pos:ivec3)
    i = pos[0] + top
    j = pos[1] + left
    y[pos] = i >= 0 && i < size(x, 0) && j >= 0 && j < size(x, 1) ? x[i, j, pos[2]] : start
end

function [] = __kernel__ _extreme_at_offsets(y, x:'unchecked, longer, offsets:'unchecked, first, start, choose, pos:ivec3)
    best = first(longer, pos, start)
    for k = 0..size(offsets, 0)-1
        best = choose(best, x[pos[0] + offsets[k, 0], pos[1] + offsets[k, 1], pos[2]])
    end
    y[pos] = best
end

% For each pixel of `area`, the extreme of the box that starts at `corner` from it.
function y = _extreme_of_boxes(x, corner, extents, area, start, choose)
    % A processor's first cache does not hold the rows of a tall window.
    if extents[0] >= _tall_window() && !_runs_on_gpu()
        y = _extreme_of_tall_windows(x, corner[0], extents[0], area[0], start, choose)
        y = _padded(y, [0, corner[1]], area + [0, extents[1] - 1], start)
    else
        y = _lengthen(_padded(x, corner, area + extents - 1, start), 0, 1, extents[0], x, choose)
    end
    y = _lengthen(y, 1, 1, extents[1], x, choose)
end

% Eight windows that start in consecutive rows have all but seven of their rows in common. Those are mostly whole
% blocks of eight rows, and the blocks' extremes make an image so small that its windows cost little.
function y = _extreme_of_tall_windows(x, shift, length, rows, start, choose)
    bands = idiv(rows + 7, 8)
    whole = idiv(length - 7, 8)
    blocks = _image_like(x, x, [bands + whole - 1, size(x, 1)])
    _parallel_pixels(`blocks, x', shift + 7, start, choose, _extreme_of_eight_rows)
    blocks = _lengthen(blocks, 0, 1, whole, x, choose)
    y = _image_like(x, x, [rows, size(x, 1)])
    grid = [bands, size(x, 1), size(x, 2) * size(x, 3)]
    rest = length - 7 - 8 * whole
    _parallel_along(1, grid, `y, x, blocks', `shift, length, rest, choose, _extreme_of_eight_windows')
end

function y = __device__ _with_row(best, x:'unchecked, row, pos, choose)
    y = row >= 0 && row < size(x, 0) ? choose(best, x[row, pos[1], pos[2]]) : best
end

function [] = __kernel__ _extreme_of_eight_rows(y, x, shift:int, start, choose, pos:ivec3)
    best = start
    for k = 0..7
        best = _with_row(best, x, 8 * pos[0] + shift + k, pos, choose)
    end
    y[pos] = best
end

function [] = __kernel__ _extreme_of_eight_windows(y:'unchecked, x, blocks, shift:int, length:int, rest:int, choose, pos:ivec3)
    top = 8 * pos[0] + shift
    common = blocks[pos]
    for k = 1..rest
        common = _with_row(common, x, top + length - k, pos, choose)
    end
    for i = 0..7
        if 8 * pos[0] + i < size(y, 0)
            best = common
            for k = i..i+6
                best = _with_row(best, x, top + (k < 7 ? k : k + length - 7), pos, choose)
            end
            y[8 * pos[0] + i, pos[1], pos[2]] = best
        end
    end
end

% From the extremes of windows of `span` items along dimension d, those of windows of `length`. Each pass multiplies
% the length by its number of taps, the last of which may overlap the one before.
function y = _lengthen(x, d, span, length, like, choose)
    y = x
    along = [d == 0, d == 1]
    while span < length
        growth = length / span
        passes = max(1, ceil(log(growth) / log(_window_taps()) - 1e-4))
        taps = max(2, int(ceil(growth ^ (1 / passes) - 1e-4)))
        next = min(span * taps, length)
        shorter = y
        y = _image_like(x, like, size(y, 0..1) - (next - span) * along)
        _parallel_pixels(`y, shorter', span, next - span, taps, d == 0 ? _below : _beside, choose, _extreme_of_taps)
        span = next
    end
end

function y = __device__ _below(x:'unchecked, pos, offset)
    y = x[pos + [offset, 0, 0]]
end

function y = __device__ _beside(x:'unchecked, pos, offset)
    y = x[pos + [0, offset, 0]]
end

function [] = __kernel__ _extreme_of_taps(y, x, step:int, last:int, taps:int, read, choose, pos:ivec3)
    best = read(x, pos, last)
    for k = 0..taps-2
        best = choose(best, read(x, pos, k * step))
    end
    y[pos] = best
end
