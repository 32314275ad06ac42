% Images

% Correlation with a large mask, as a product of Fourier transforms, tile by tile.
%
% A transform spreads its rounding errors, and any NaN, over the whole tile, where a plain sum errs only in proportion
% to its own terms. So the transforms are in double and only for `single` results. Their error is below half a `grain`,
% to whose multiples they are rounded, which makes zeros and whole numbers exact. A pixel is doubtful if its terms may be
% too small for that to do, or if one is not finite. Doubtful pixels get the plain sum.
%
% Gives false, and leaves all of `y` to plain sums, if those are quicker.
function is_done = _correlate_by_transforms(y, x, mask, mode, centre)
    is_done = false
    [tile, step, batch] = _plan_fourier_filter(y, x, mask, centre, mode == "zero" || mode == "safe")
    if batch == 0
        return
    end
    [least, greatest, worst] = parallel_do(_shape(x), x, _survey_pixels)
    bound = max(double(greatest), 0) * sum(abs(double(mask))) + 1e-37
    if !(bound < 1e38)
        return
    end
    grain = double(2)^(ceil(log2(bound)) - 46)
    read = _reader(mode)
    _filter_tiles(y, x, mask, read, centre, tile, step, batch, grain)

    % Where no term at all is small, neither is a sum of their magnitudes.
    least_term = double(least) * min(abs(double(mask)) + bound * (mask == 0) / least)
    trusted = least_term >= 2^24 * grain ? single(0) : single(2^24 * grain)
    if worst < 2 && (trusted == 0 || min(abs(y)) >= trusted)
        is_done = true
        return
    end
    rank = numel(centre)
    area = size(y, 0..rank-1)
    kinds = _image_like(uint8(0), x, area + size(mask) - 1)
    _parallel_leading(rank, `kinds, x', `read, centre, _classify_pixels')
    kinds = _extreme_of_boxes(kinds, 0 * centre, size(mask), area, uint8(0), __device__ (a, b) -> max(a, b))
    doubtful = _parallel_leading(rank, `y, kinds', `trusted, _count_doubtful')
    is_done = doubtful <= numel(y) / 8
    if is_done && doubtful > 0
        _parallel_leading(rank, `y, kinds, x', `mask, trusted, read, centre, _sum_doubtful')
    end
end

% The kind of a pixel is 0 for a zero, 2 if it is not finite, and else 1.
function kind = __device__ _kind_of(value)
    kind = (single(value) != 0) + !isfinite(single(value))
end

% Bounds the magnitudes of kind 1, and the kinds.
function [least:single, greatest:single, worst:int] = __kernel__ _survey_pixels(x, pos)
    kind = _kind_of(x[pos])
    least __= kind == 1 ? abs(single(x[pos])) : 3e38
    greatest ^^= kind == 1 ? abs(single(x[pos])) : 0.0
    worst ^^= kind
end

function [] = __kernel__ _classify_pixels(kinds, x, read, centre, pos)
    kinds[pos] = _kind_of(read(x, _moved(pos, -centre)))
end

% `kinds` has the greatest kind under the mask.
function y = __device__ _is_doubtful(result, kind, trusted)
    y = kind + (abs(result) < trusted) >= 2
end

function [count:int64] = __kernel__ _count_doubtful(y, kinds, trusted, pos)
    count += _is_doubtful(y[pos], kinds[pos], trusted)
end

function [] = __kernel__ _sum_doubtful(y, kinds, x, mask, trusted, read, centre, pos)
    if _is_doubtful(y[pos], kinds[pos], trusted)
        y[pos] = _weighted_sum(x, mask, read, centre, pos)
    end
end

% The mask is real, so a page of complex numbers carries two tiles through the transforms.
function [] = _filter_tiles(y, x, mask, read, centre, tile, step, batch, grain)
    zero = complex(double(0), double(0))
    rank = numel(centre)
    weights = _uninit_like(zero, 1, tile)
    parallel_do(size(weights), weights, mask, __kernel__ (y, mask:'safe, pos) -> y[pos] = mask[pos[1..numel(pos)-1]])
    weights = _fft_pages(weights)
    channels = idiv(numel(y), prod(int64(size(y, 0..rank-1))))
    counts = horzcat(idiv(size(y, 0..rank-1) - 1, step) + 1, int(channels))
    all_pages = int(shr(prod(counts) + 1, 1))
    batch = idiv(all_pages - 1, idiv(all_pages - 1, batch) + 1) + 1
    for first = 0..batch..all_pages-1
        pages = _uninit_like(zero, batch, tile)
        _parallel_leading(rank, `x', `pages, first, counts, step, read, centre, _cut_tiles', size(pages))
        pages = _fft_pages(pages)
        parallel_do(size(pages), pages, weights, _weigh_frequencies)
        pages = _ifft_pages(pages)
        _parallel_leading(rank, `y', `pages, first, counts, step, grain, _join_tiles', horzcat(batch, step))
    end
end

% Where in `x` the element `pos` of the pages belongs, for the first or second tile of its page. `counts` has the tiles
% along each dimension, and then the channels.
function place = __device__ _place_in_tile(x, pos, first, which, counts, step)
    tile = _position_in_box(counts, 2 * (first + pos[0]) + which)
    corner = tile .* max(_six_items(step)[0..numel(tile)-1], 1)
    place = _moved(corner[0..ndims(x)-1], pos[1..numel(pos)-1])
end

function [] = __kernel__ _cut_tiles(x, pages, first:int, counts, step, read, centre, pos)
    value = which -> _if_finite(read(x, _moved(_place_in_tile(x, pos, first, which, counts, step), -centre)))
    pages[pos] = complex(value(0), value(1))
end

function [] = __kernel__ _weigh_frequencies(pages, weights, pos)
    pages[pos] = pages[pos] * conj(weights[_moved(pos, [-pos[0]])])
end

function y = __device__ _if_finite(value)
    y = double(isfinite(single(value)) ? single(value) : 0.0)
end

function [] = __kernel__ _join_tiles(y:'safe, pages, first:int, counts, step, grain, pos)
    z = pages[pos]
    y[_place_in_tile(y, pos, first, 0, counts, step)] = floor(real(z) * (1 / grain) + 0.5) * grain
    y[_place_in_tile(y, pos, first, 1, counts, step)] = floor(imag(z) * (1 / grain) + 0.5) * grain
end
