% Images

% Correlation with a large mask, as a product of Fourier transforms, tile by tile.
%
% A transform spreads its rounding errors, and any NaN, over the whole tile, where a plain sum errs only in proportion
% to its own terms. So the transforms are in double and only for `single` results. Their error is below half a `grain`,
% to whose multiples they are rounded, which makes zeros and whole numbers exact. A pixel is doubtful if its terms may be
% too small for that to do, or if one is not finite. Doubtful pixels get the plain sum.
%
% Gives false, and leaves all of `y` to plain sums, if those are quicker.
function is_done = _correlate_by_transforms(y, x, mask, read, centre)
    is_done = false
    extents = size(mask, 0..1)
    [tile, batch] = _plan_fourier_filter(y, mask)
    if batch == 0
        return
    end
    kinds = _image_like(uint8(0), x, size(y, 0..1) + extents - 1)
    [least, greatest] = _parallel_along(1, size(kinds, 1), `kinds, x', `read, centre[0], centre[1], _classify_pixels')
    bound = max(double(greatest), 0) * sum(abs(double(mask))) + 1e-37
    if !(bound < 1e38)
        return
    end
    grain = double(2) ^ (ceil(log2(bound)) - 46)
    _filter_tiles(y, x, mask, read, centre, tile, batch, grain)

    kinds = _extreme_of_boxes(kinds, [0, 0], extents, size(y, 0..1), uint8(0), __device__ (a, b) -> max(a, b))
    % Where no term at all is small, neither is a sum of their magnitudes.
    least_term = double(least) * min(abs(double(mask)) + bound * (mask == 0) / least)
    trusted = least_term >= 2^24 * grain ? single(0) : single(2^24 * grain)
    doubtful = _parallel_along(1, size(y, 1), `y, kinds', `trusted, _count_doubtful')
    is_done = doubtful <= numel(y) / 8
    if is_done && doubtful > 0
        _parallel_pixels(`y, kinds, x, mask', trusted, read, centre[0], centre[1], _sum_doubtful)
    end
end

% The kind of a pixel is 0 for a zero, 2 if it is not finite, and else 1. The outputs bound the magnitudes of kind 1.
function [least:single, greatest:single] = __kernel__ _classify_pixels(kinds, x, read, up:int, left:int, pos:ivec3)
    magnitude = abs(single(read(x, pos[0] - up, pos[1] - left, pos[2])))
    kind = (magnitude != 0) + !isfinite(magnitude)
    kinds[pos] = kind
    least __= kind == 1 ? magnitude : 3e38
    greatest ^^= kind == 1 ? magnitude : 0.0
end

% `kinds` has the greatest kind under the mask.
function y = __device__ _is_doubtful(result, kind, trusted)
    y = kind + (abs(result) < trusted) >= 2
end

function [count:int64] = __kernel__ _count_doubtful(y, kinds, trusted, pos:ivec3)
    count += _is_doubtful(y[pos], kinds[pos], trusted)
end

function [] = __kernel__ _sum_doubtful(y, kinds, x, mask, trusted, read, up:int, left:int, pos:ivec3)
    if _is_doubtful(y[pos], kinds[pos], trusted)
        y[pos] = _weighted_sum(x, mask, read, up, left, pos)
    end
end

% The mask is real, so a page of complex numbers carries two tiles through the transforms.
function [] = _filter_tiles(y, x, mask, read, centre, tile, batch, grain)
    zero = complex(double(0), double(0))
    weights = _uninit_like(zero, 1, tile)
    parallel_do(size(weights), weights, mask, __kernel__ (y, mask:mat, pos:ivec3) -> y[pos] = mask[pos[1], pos[2]])
    weights = _fft_pages(weights)
    step = tile - size(mask, 0..1) + 1
    channels = size(y, 2) * size(y, 3)
    across = idiv(size(y, 1) - 1, step[1]) + 1
    all_pages = shr((idiv(size(y, 0) - 1, step[0]) + 1) * across * channels + 1, 1)
    batch = idiv(all_pages - 1, idiv(all_pages - 1, batch) + 1) + 1
    layout = [step[0], step[1], across, channels]
    for first = 0..batch..all_pages-1
        pages = _uninit_like(zero, batch, tile)
        _parallel_along(1, size(pages), `x', `pages, first, layout, read, centre[0], centre[1], _cut_tiles')
        pages = _fft_pages(pages)
        parallel_do(size(pages), pages, weights, _weigh_frequencies)
        pages = _ifft_pages(pages)
        _parallel_along(1, [batch, step[0], step[1]], `y', `pages, first, layout, grain, _join_tiles')
    end
end

% The pixel at pos[1..2] in the first or second tile of a page.
function place = __device__ _place_in_tile(pos, first, which, layout)
    number = 2 * (first + pos[0]) + which
    tile = idiv(number, layout[3])
    place = [idiv(tile, layout[2]) * layout[0] + pos[1], mod(tile, layout[2]) * layout[1] + pos[2], mod(number, layout[3])]
end

function [] = __kernel__ _cut_tiles(x, pages, first:int, layout:ivec4, read, up:int, left:int, pos:ivec3)
    a = _place_in_tile(pos, first, 0, layout)
    b = _place_in_tile(pos, first, 1, layout)
    pages[pos] = complex(_if_finite(read(x, a[0] - up, a[1] - left, a[2])),
                         _if_finite(read(x, b[0] - up, b[1] - left, b[2])))
end

function [] = __kernel__ _weigh_frequencies(pages, weights, pos:ivec3)
    pages[pos] = pages[pos] * conj(weights[0, pos[1], pos[2]])
end

function y = __device__ _if_finite(value)
    y = double(isfinite(single(value)) ? single(value) : 0.0)
end

function [] = __kernel__ _join_tiles(y:'safe, pages, first:int, layout:ivec4, grain, pos:ivec3)
    z = pages[pos]
    y[_place_in_tile(pos, first, 0, layout)] = floor(real(z) * (1 / grain) + 0.5) * grain
    y[_place_in_tile(pos, first, 1, layout)] = floor(imag(z) * (1 / grain) + 0.5) * grain
end
