% Denoising by shrinking the magnitudes of dual-tree complex wavelet coefficients. Edges have a few large ones,
% while noise spreads evenly over all.
%   qc examples/wavelet_denoising.q [IMAGE [OUTPUT]]
import "_picture.q"
import "dtcwt.q"

function [] = __kernel__ shrink(re:mat, im:mat, threshold:scalar, pos:ivec2)
    power = re[pos]^2 + im[pos]^2
    gain = power > threshold^2 ? 1 - threshold^2 / power : 0
    re[pos] *= gain
    im[pos] *= gain
end

function y = denoise_wavelets(x, sigma, scales = 4)
    [rows, columns] = size(x)
    % The transform needs extents that divide by 2^scales.
    step = 2^scales
    mirrored : 'mirror = x
    padded = mirrored[0..ceil(rows / step)*step-1, 0..ceil(columns / step)*step-1]
    w = dtcwt2d(padded, filtercoeff_farras, filtercoeff_dualfilt, scales)
    for j = 0..scales-1
        for c = 0..1
            for k = 0..2
                parallel_do(size(w[j][0, c][k]), w[j][0, c][k], w[j][1, c][k], 1.2 * sigma, shrink)
            end
        end
    end
    y = idtcwt2d(w, filtercoeff_farras, filtercoeff_dualfilt, scales)[0..rows-1, 0..columns-1]
end

function [] = main(input = "", output = "")
    try_denoiser(noisy -> denoise_wavelets(noisy, 15), 15, input, output)
end
