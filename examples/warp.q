% Stretches and shears an image. Most reads fall outside it, some by several times its height, and 'mirror
% brings each one back in constant time.
%   qc examples/warp.q [IMAGE [OUTPUT]]
import "_picture.q"

function [] = __kernel__ shear(image:cube'mirror, result:cube, pos:ivec3)
    half_width = shr(size(image, 1), 1)
    result[pos] = image[pos[0] + pos[1], 2 * pos[1] - half_width, pos[2]]
end

function result = warp(image)
    result = uninit(size(image))
    parallel_do(size(image), image, result, shear)
end

function [] = main(input = "", output = "")
    deliver(warp(colour_picture(input)), output)
end
