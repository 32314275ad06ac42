% Images

%% imerode(x, mask[, centre])
%% imdilate(x, mask[, centre])
% The least value under the nonzero elements of `mask`, or the greatest under those of the reflected mask. Pixels
% outside the image do not count, nor do NaNs unless there is nothing else. `centre` is as for `imfilter`.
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
    y = _uninit_like(x)
    % NaN gives way to every number, and remains only where there is none.
    start = isinf(limit) ? limit - limit : limit
    % Where the mask covers no pixel at all, the limit is the result. Most masks cover their own, and need no test.
    finish = __device__ (best, has_pixel) -> best
    if isinf(limit) && !_covers(mask, centre)
        finish = __device__ (best, has_pixel) -> has_pixel ? best : limit
    end
    _parallel_pixels(`y, x, mask', centre[0], centre[1], start, finish, choose, orient, _extreme_under_mask)
end

function y = _covers(mask, place)
    y = all(place >= 0 && place < size(mask, 0..1)) && reshape(mask, size(mask, 0..1))[place[0], place[1]] != 0
end

function [] = __kernel__ _extreme_under_mask(y, x, mask, up:int, left:int, start, finish, choose, orient, pos:ivec3)
    best = start
    has_pixel = 0
    for k = 0..size(mask, 0)-1
        for l = 0..size(mask, 1)-1
            i = pos[0] + orient(k - up)
            j = pos[1] + orient(l - left)
            counts = mask[k, l, 0] != 0 && i >= 0 && i < size(x, 0) && j >= 0 && j < size(x, 1)
            best = counts ? choose(best, x[i, j, pos[2]]) : best
            has_pixel = or(has_pixel, counts)
        end
    end
    y[pos] = finish(best, has_pixel)
end
