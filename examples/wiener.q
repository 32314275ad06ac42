% Wiener deconvolution: undoes a known blur in the frequency domain, as far as the noise allows.
%   qc examples/wiener.q [IMAGE [OUTPUT]]
import "_picture.q"

% The spectrum of a blur whose mask has odd sides, on an image of size `area`.
function spectrum = transfer_function(mask, area)
    [rows, columns] = size(mask)
    padded = zeros(area)
    padded[0..rows-1, 0..columns-1] = mask
    spectrum = fft2(circshift(padded, -([rows, columns] - 1) / 2))
end

% `noise_ratio` is the power of the noise over that of the image.
function y = wiener(blurred, mask, noise_ratio)
    h = transfer_function(mask, size(blurred))
    y = real(ifft2(fft2(blurred) .* conj(h) ./ (abs(h) .^ 2 + noise_ratio)))
end

function [] = main(input = "", output = "")
    sharp = grey_picture(input)
    shake = eye(9) / 9
    blurred = imfilter(sharp, shake, "circular") + randn(size(sharp))
    restored = wiener(blurred, shake, 0.003)
    printf("PSNR %.2f dB before, %.2f dB after", psnr(blurred, sharp), psnr(restored, sharp))
    deliver(restored, output)
end
