% Images

%% imresize(x, factor, method = "bilinear")
%% imresize(x, [rows, columns], method = "bilinear")
% Resamples an image so that its outer edges stay in place. A factor gives the size `ceil(factor*size)`. `"nearest"`
% keeps the element type. Neither method smooths, so blur an image before shrinking it much.
%
%     > print imresize([0, 4], [1, 4]), imresize([0, 4], [1, 4], "nearest")
%     [0,1,3,4] [0,0,4,4]
function y = imresize(x, scale, method = "bilinear")
    if numel(scale) < 1 || numel(scale) > 2 || !all(scale >= 0 && isfinite(scale))
        error("`imresize` takes a factor or [rows, columns], not %s", scale)
    end
    % The margin keeps 0.1 * 30, which rounds to just above 3, from giving 4.
    area = numel(scale) == 2 ? reshape(scale, 2) : ceil(size(x, 0..1) * scale[0] * (1 - 2e-7))
    if min(size(x, 0..1)) == 0 && min(area) > 0
        error("cannot resize an empty image to %d", area)
    end
    match type(method, "string") ? method : "" with
    | "nearest" ->
        y = _image_like(x, x, area)
        _parallel_pixels(`y, x', _sample_nearest)
    | "bilinear" ->
        y = _image_like(1.0 * _zero_of(x), x, area)
        _parallel_pixels(`y, x', _sample_bilinear)
    | _ -> error("the method of `imresize` is \"nearest\" or \"bilinear\", not \"%s\"", method)
    end
end

% Where the middle of pixel i of `to` lies among `from` pixels, measured from their outer edge.
function place = __device__ _source_place(i, from, to)
    place = (i + 0.5) * from / to
end

function [] = __kernel__ _sample_nearest(y, x:'clamped, pos:ivec3)
    i = int(_source_place(pos[0], size(x, 0), size(y, 0)))
    j = int(_source_place(pos[1], size(x, 1), size(y, 1)))
    y[pos] = x[i, j, pos[2]]
end

function [] = __kernel__ _sample_bilinear(y, x:'clamped, pos:ivec3)
    u = _source_place(pos[0], size(x, 0), size(y, 0)) - 0.5
    v = _source_place(pos[1], size(x, 1), size(y, 1)) - 0.5
    i = int(floor(u))
    j = int(floor(v))
    upper = lerp(1.0 * x[i, j, pos[2]], x[i, j + 1, pos[2]], v - j)
    lower = lerp(1.0 * x[i + 1, j, pos[2]], x[i + 1, j + 1, pos[2]], v - j)
    y[pos] = lerp(upper, lower, u - i)
end
