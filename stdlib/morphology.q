% Images

%% imerode(x, mask[, centre])
%% imdilate(x, mask[, centre])
% The least value under the nonzero elements of `mask`, or the greatest under those of the reflected mask. Pixels
% outside the image do not count, nor do NaNs unless there is nothing else. `centre` is as for `imfilter`.
% A mask of rank 3 works on a volume in all three dimensions.
% A box or a line takes about the same time at any size; for other masks the time grows with their number of rows.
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
    y = _through_bytes(x, image -> imdilate(imerode(image, mask, centre), mask, centre))
end

function y = imclose(x, mask, centre = [])
    y = _through_bytes(x, image -> imerode(imdilate(image, mask, centre), mask, centre))
end

% The result of a comparison gives `int`s, but the work is much quicker on bytes.
function y = _through_bytes(x, work)
    y = _limit_of(x, 1) == 1 ? (work(uint8(x)) != 0) + 0 : work(x)
end

function y = _morph(x, mask, centre, limit, choose, orient)
    if _limit_of(x, 1) == 1
        y = _through_bytes(x, bytes -> _morph(bytes, mask, centre, uint8(limit), choose, orient))
        return
    end
    centre = _centre_of(x, mask, centre)
    rank = numel(centre)
    mask = ndims(mask) == rank ? mask : reshape(mask, size(mask, 0..rank-1))
    % NaN gives way to every number, and remains only where there is none.
    start = isinf(limit) ? limit - limit : limit
    if numel(mask) <= _plain_mask_count()
        y = _uninit_like(x)
        _parallel_leading(rank, `y, x', `mask, centre, start, choose, orient, _extreme_under_mask')
    else
        [corner, extents, groups] = _plan_mask(mask, centre, orient(1), size(x, 0..rank-1))
        y = _in_slabs(x, size(x, 0..rank-1), extents[0],
                      (shift, area) -> _extreme_by_runs(x, corner + shift, extents, groups, area, start, choose))
    end
    % Where the mask covers no pixel at all, the limit is the result. Most masks cover their own, and need no test.
    if isinf(limit) && !_covers(mask, centre)
        pixels = _uninit_like(uint8(0), size(x, 0..rank-1))
        _fill(pixels, uint8(1))
        covered = _morph(pixels, mask, centre, uint8(0), __device__ (a, b) -> max(a, b), orient)
        _parallel_leading(rank, `y', `covered, limit, _unless_covered')
    end
end

function [] = __kernel__ _unless_covered(y, covered, limit, pos)
    y[pos] = covered[pos[0..ndims(covered)-1]] ? y[pos] : limit
end

function y = _covers(mask, place)
    y = all(place >= 0 && place < size(mask)) && mask[place] != 0
end

function y = __device__ _is_inside(x, p, rank)
    y = all(p[0..rank-1] >= 0 && p[0..rank-1] < size(x)[0..rank-1])
end

function [] = __kernel__ _extreme_under_mask(y, x, mask, centre, start, choose, orient, pos)
    with = (best, p) -> _is_inside(x, p, ndims(mask)) ? choose(best, x[p]) : best
    y[pos] = _over_box(size(mask), start, (best, k) -> mask[k] != 0 ? with(best, _moved(pos, orient(k - centre))) : best)
end

% A box is a window along one dimension after another. Any other mask is cut into runs of a few lengths.
% The extreme of all runs of one length is a window over the extreme of the pixels at which they start. Long windows
% are made of shorter ones, so the work on the longest runs goes on, as in Horner's rule, with that on the next.
function y = _extreme_by_runs(x, corner, extents, groups, area, start, choose)
    rank = numel(area)
    if isempty(groups)
        y = _extreme_of_boxes(x, corner, extents, area, start, choose)
        return
    end
    padded = _padded(x, corner, area + extents - 1, start)
    for g = 0..numel(groups)-1
        length = groups[g][0]
        longer = g > 0 ? _lengthen(y, rank, rank - 1, length, groups[g - 1][0], x, choose) : padded
        y = _image_like(x, x, area + (length - 1) * ((1..rank) == rank))
        first = g > 0 ? (__device__ (longer:'unchecked, pos, start) -> longer[pos]) :
                        (__device__ (longer, pos, start) -> start)
        _parallel_leading(rank, `y, padded, longer', `groups[g][1], extents, first, start, choose, _extreme_at_offsets')
    end
end

% The `area` from `corner` on, with `start` outside the image.
function y = _padded(x, corner, area, start)
    y = _image_like(x, x, area)
    _parallel_leading(numel(area), `y, x', `corner, start, _pad')
end

function [] = __kernel__ _pad(y, x, corner, start, pos)
    p = _moved(pos, corner)
    y[pos] = _is_inside(x, p, numel(corner)) ? x[p] : start
end

function [] = __kernel__ _extreme_at_offsets(y, x:'unchecked, longer, offsets:'unchecked, extents, first, start, choose, pos)
    best = first(longer, pos, start)
    for k = 0..size(offsets, 0)-1
        best = choose(best, x[_moved(pos, offsets[k, 0..numel(extents)-1])])
    end
    y[pos] = best
end

% For each pixel of `area`, the extreme of the box that starts at `corner` from it.
function y = _extreme_of_boxes(x, corner, extents, area, start, choose)
    rank = numel(area)
    % A processor's first cache does not hold the rows of a tall window.
    if extents[0] >= _tall_window() && !_runs_on_gpu()
        y = _extreme_of_tall_windows(x, corner[0], extents[0], area[0], start, choose)
        is_later = (1..rank) > 1
        y = _padded(y, corner .* is_later, area + (extents - 1) .* is_later, start)
    else
        y = _lengthen(_padded(x, corner, area + extents - 1, start), rank, 0, 1, extents[0], x, choose)
    end
    for d = 1..rank-1
        y = _lengthen(y, rank, d, 1, extents[d], x, choose)
    end
end

% Eight windows that start in consecutive rows have all but seven of their rows in common. Those are mostly whole
% blocks of eight rows, and the blocks' extremes make an image so small that its windows cost little.
function y = _extreme_of_tall_windows(x, shift, length, rows, start, choose)
    bands = idiv(rows + 7, 8)
    whole = idiv(length - 7, 8)
    blocks = _image_like(x, x, [bands + whole - 1, size(x, 1)])
    _parallel_pixels(`blocks, x', shift + 7, start, choose, _extreme_of_eight_rows)
    blocks = _lengthen(blocks, 2, 0, 1, whole, x, choose)
    y = _image_like(x, x, [rows, size(x, 1)])
    grid = [bands, size(x, 1), int(prod(size(x, 2..5)))]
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
function y = _lengthen(x, rank, d, span, length, like, choose)
    y = x
    while span < length
        growth = length / span
        passes = max(1, ceil(log(growth) / log(_window_taps()) - 1e-4))
        taps = max(2, int(ceil(growth^(1 / passes) - 1e-4)))
        next = min(span * taps, length)
        shorter = y
        y = _image_like(x, like, size(y, 0..rank-1) - (next - span) * ((0..rank-1) == d))
        _parallel_leading(rank, `y, shorter', `d, span, next - span, taps, choose, _extreme_of_taps')
        span = next
    end
end

function [] = __kernel__ _extreme_of_taps(y, x:'unchecked, d:int, step:int, last:int, taps:int, choose, pos)
    along = ([0, 1, 2, 3, 4, 5] == _fixed_dimension(d))[0..numel(pos)-1]
    best = x[pos + last * along]
    for k = 0..taps-2
        best = choose(best, x[pos + k * step * along])
    end
    y[pos] = best
end
