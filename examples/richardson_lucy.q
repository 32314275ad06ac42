% Richardson-Lucy deconvolution of a volume, as scikit-image's with `clip=False`.
%   qc examples/richardson_lucy.q [VOLUME PSF [OUTPUT [ROUNDS]]]

% The least length from n on that transforms quickly: a power of two times 1, 3, 5 or 9.
function length = quick_length(n)
    odd = [1, 3, 5, 9]
    length = int(min(odd .* 2 .^ max(ceil(log2(n / odd)), 0)))
end

function [] = __kernel__ copy_corner(y, x:'safe, pos)
    y[pos] = x[pos]
end

% `x` cut to these sizes, or padded with zeros.
function y = with_size(x, sizes)
    y = uninit(sizes)
    parallel_do(sizes, y, x, copy_corner)
end

function spectrum = transfer_function(psf, sizes)
    spectrum = rfftn(circshift(with_size(psf, sizes), -floor((size(psf) - 1) / 2)))
end

function y = richardson_lucy(volume, psf, rounds:int)
    % Transforms convolve in a circle. A margin of zeros, which the updates keep, parts the opposite faces.
    sizes = max(size(volume) + int(size(psf) / 2), size(psf))
    for d = 0..numel(sizes)-1
        sizes[d] = quick_length(sizes[d])
    end
    mirrored = reshape(fliplr(reshape(psf, numel(psf))), size(psf))
    blur = transfer_function(psf, sizes)
    blur_back = transfer_function(mirrored, sizes)
    seen = with_size(volume, sizes)
    estimate = with_size(0.5 * ones(size(volume)), sizes)
    for round = 1..rounds
        expected = irfftn(rfftn(estimate) .* blur, sizes)
        % Where nothing is expected, rounding leaves numbers of either sign.
        ratio = (expected > 1e-12) .* seen ./ max(expected, 1e-12)
        estimate .*= irfftn(rfftn(ratio) .* blur_back, sizes)
    end
    y = with_size(estimate, size(volume))
end

% Hollow balls in rows, on a dim background.
function [] = __kernel__ draw_cells(volume, pos:ivec3)
    from_centre = norm(mod(pos, 32) - [16, 16, 16])
    radius = 6 + mod(int(pos[1] / 32) + 2 * int(pos[2] / 32), 5)
    volume[pos] = abs(from_centre - radius) < 1.5 ? 200 : 10
end

% A microscope blurs most along its axis.
function psf = drawn_psf()
    point = zeros(17, 13, 13)
    point[8, 6, 6] = 1
    psf = gaussian_filter(point, [2, 1.5, 1.5], "zero")
end

function [] = main(input = "", psf_input = "", output = "", rounds:int = 20)
    sharp = uninit(32, 128, 128)
    parallel_do(size(sharp), sharp, draw_cells)
    psf = drawn_psf()
    blurred = convn(sharp, psf, "same")
    volume = max(blurred + sqrt(blurred) .* randn(size(blurred)) / 4, 0)
    restored = richardson_lucy(volume, psf, rounds)
    printf("PSNR %.2f dB before, %.2f dB after", psnr(volume, sharp), psnr(restored, sharp))
    imshow(horzcat(volume[16, :, :], restored[16, :, :]), [0, 255])
end
