% Images

%% rgb2gray(x)
% The luminance of an RGB image, with MATLAB's weights. Alpha is ignored, and a grey image stays as it is.
%
%     > print round(rgb2gray(reshape([255, 0, 0], [1, 1, 3])))
%     [[76]]
function y = rgb2gray(x)
    y = _uninit_like(1.0 * _zero_of(x), size(x, 0..1))
    _parallel_pixels(`y, x', size(x, 2) < 3 ? _first_channel : _luminance)
end

function [] = __kernel__ _first_channel(y, x, pos:ivec2)
    y[pos[0], pos[1], 0] = x[pos[0], pos[1], 0]
end

function [] = __kernel__ _luminance(y, x, pos:ivec2)
    y[pos[0], pos[1], 0] = sum([0.298936, 0.587043, 0.114021] .* x[pos[0], pos[1], 0..2])
end

%% rgb2lab(x)
% CIE L\*a\*b\* under D65 of an sRGB image with values in 0..255. L runs from 0 to 100.
%
%     > print round(rgb2lab(reshape([255, 0, 0], [1, 1, 3])))
%     [[[53,80,67]]]
function y = rgb2lab(x)
    if ndims(x) != 3 || size(x, 2) < 3
        error("`rgb2lab` needs an image with three channels, not the size %d", size(x))
    end
    y = _uninit_like(1.0 * _zero_of(x), size(x, 0..1), 3)
    parallel_do(size(x, 0..1), y, x, _lab_pixel)
end

function [] = __kernel__ _lab_pixel(y, x, pos:ivec2)
    rgb = x[pos[0], pos[1], 0..2] / 255
    light = [_srgb_to_linear(rgb[0]), _srgb_to_linear(rgb[1]), _srgb_to_linear(rgb[2])]
    fx = _lab_curve(sum([0.4124564, 0.3575761, 0.1804375] .* light) / 0.95047)
    fy = _lab_curve(sum([0.2126729, 0.7151522, 0.0721750] .* light))
    fz = _lab_curve(sum([0.0193339, 0.1191920, 0.9503041] .* light) / 1.08883)
    y[pos[0], pos[1], 0..2] = [116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)]
end

function y = __device__ _srgb_to_linear(v)
    y = v > 0.04045 ? ((v + 0.055) / 1.055)^2.4 : v / 12.92
end

function y = __device__ _lab_curve(t)
    y = t > 216 / 24389 ? t^(1 / 3) : t * 841 / 108 + 4 / 29
end

%% imhist(x)
% An `ivec` of 256 counts: how often each value of `uint8(x)` occurs, over all channels.
%
%     > print imhist([0, 2, 2, 300])[[0, 1, 2, 255]]
%     [1,0,2,1]
function counts = imhist(x)
    counts = _uninit_like(0, 256)
    counts[:] = 0
    _parallel_pixels(`x', counts, __kernel__ (x, counts, pos:ivec3) -> counts[uint8(x[pos])] += 1)
end

%% psnr(x, reference, peak = 255)
% The peak signal-to-noise ratio in decibels.
%
%     > print round(psnr([10, 20], [11, 19]))
%     48
function y = psnr(x, reference, peak = 255)
    if any(size(x, 0..5) != size(reference, 0..5))
        error("`psnr` needs equal sizes, not %d and %d", size(x), size(reference))
    end
    y = 10 * log10(peak^2 / mean(abs(1.0 * x - reference) .^ 2))
end

%% uint8_to_float(x)
%% uint16_to_float(x)
% The same values as `scalar`, not rescaled.
%
%     > print uint8_to_float(uint8([7, 255])), type(uint16_to_float(uint16([7, 999])))
%     [7,255] vec
function y = uint8_to_float(x)
    y = scalar(x)
end

function y = uint16_to_float(x)
    y = scalar(x)
end
