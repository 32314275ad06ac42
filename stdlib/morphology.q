% Images

%% imerode(x, mask[, centre])
%% imdilate(x, mask[, centre])
% The least value under the nonzero elements of `mask`, or the greatest under those of the reflected mask. Pixels
% outside the image do not count. `centre` is as for `imfilter`.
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

function y = _morph(x, mask, centre, start, choose, orient)
    centre = _centre_of(mask, centre)
    y = _uninit_like(x)
    _parallel_pixels(`y, x, mask', centre[0], centre[1], start, choose, orient, _extreme_under_mask)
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
