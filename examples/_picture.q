% Input and output for the examples.

% The image at `path` as RGB in 0..255, or a drawn one if the path is "".
function image = colour_picture(path)
    if path == ""
        image = uninit(384, 512, 3)
        parallel_do(size(image, 0..1), image, draw_picture)
    else
        image = imread(path)
        image = image[:, :, size(image, 2) < 3 ? [0, 0, 0] : [0, 1, 2]]
        % Files with 16 bits a sample have larger values.
        image = max(image) > 255 ? image / 257 : image
    end
end

function image = grey_picture(path)
    image = rgb2gray(colour_picture(path))
end

% A disc and rings of shrinking width, over a gradient and a chessboard.
function [] = __kernel__ draw_picture(image:cube, pos:ivec2)
    colour = [40 + pos[1] / 3, 60 + pos[0] / 3, 170.0]
    disc = sum((pos - [130, 150]) .^ 2)
    rings = sum((pos - [150, 360]) .^ 2)
    if disc < 80^2
        colour = [150.0, 15.0, 25.0]
    elseif rings < 100^2
        colour = [1.0, 1.0, 0.6] * (128 + 120 * cos(rings / 300))
    elseif pos[0] >= 288 && and(shr(pos[0], 5) + shr(pos[1], 5), 1) == 0
        colour = [245.0, 245.0, 245.0]
    end
    image[pos[0], pos[1], 0..2] = colour
end

% Writes the image to `path`, or shows it if the path is "".
function [] = deliver(image, path)
    if path == ""
        imshow(image, [0, 255])
    else
        imwrite(path, image)
    end
end

% Adds Gaussian noise to a picture, removes it with `denoise`, and prints how well that went.
function [] = try_denoiser(denoise, sigma, input, output)
    clean = grey_picture(input)
    noisy = clean + sigma * randn(size(clean))
    result = denoise(noisy)
    printf("PSNR %.2f dB before, %.2f dB after", psnr(noisy, clean), psnr(result, clean))
    deliver(result, output)
end
