% Parallel-beam CT. Filtered back-projection gives a first image, and rounds of SIRT then remove its streaks.
%   qc examples/tomography.q [SINOGRAM [OUTPUT [ROUNDS]]]
% A sinogram has a row for each angle, evenly spread over 180 degrees, and a column for each detector.

% The place, in an image of n x n, of sample `s` of the ray to detector `d`.
function place = __device__ on_ray(angle, d, s, n)
    middle = shr(n, 1)
    across = [-sin(angle), cos(angle)]
    along = [cos(angle), sin(angle)]
    place = middle + (d - middle) * across + (s - middle) * along
end

function sinogram = project(image:mat'linear'safe, angles)
    n = size(image, 0)
    sinogram = zeros(numel(angles), n)
    for a = 0..numel(angles)-1
        for d = 0..n-1
            for s = 0..n-1
                sinogram[a, d] += image[on_ray(angles[a], d, s, n)]
            end
        end
    end
end

% The same loops with the two sides of `+=` exchanged are the exact adjoint.
function result = project_adjoint(sinogram, angles)
    n = size(sinogram, 1)
    image : mat'linear'safe = zeros(n, n)
    for a = 0..numel(angles)-1
        for d = 0..n-1
            for s = 0..n-1
                image[on_ray(angles[a], d, s, n)] += sinogram[a, d]
            end
        end
    end
    result = image
end

function filtered = ramp_filter(sinogram)
    n = size(sinogram, 1)
    k = 1-n..n-1
    ramp = k == 0 ? 0.25 : -mod(abs(k), 2) ./ (pi * k) .^ 2
    filtered = conv2(sinogram, ramp, "same")
end

function [] = __kernel__ smear(image:mat, sinogram:mat'linear'safe, cosines:vec, sines:vec, pos:ivec2)
    middle = shr(size(image, 0), 1)
    [y, x] = pos - middle
    total = 0.0
    for a = 0..numel(cosines)-1
        total += sinogram[a, middle + x * cosines[a] - y * sines[a]]
    end
    % Only the disc that every angle sees can be recovered.
    image[pos] = x^2 + y^2 <= middle^2 ? total * pi / numel(cosines) : 0
end

function image = filtered_back_projection(sinogram, angles)
    image = uninit(size(sinogram, [1, 1]))
    parallel_do(size(image), image, ramp_filter(sinogram), cos(angles), sin(angles), smear)
end

function image = sirt(start, sinogram, angles, rounds)
    ray_lengths = max(project(ones(size(start)), angles), 1)
    coverage = max(project_adjoint(ones(size(sinogram)), angles), 1)
    image = start
    for k = 1..rounds
        misfit = (sinogram - project(image, angles)) ./ ray_lengths
        image = max(image + project_adjoint(misfit, angles) ./ coverage, 0)
    end
end

% A skull with a few things in it. Each row is an ellipse: its centre, its radii and its density.
function image = phantom(n)
    ellipses = [[0, 0, 0.9, 0.7, 1], [0, 0, 0.84, 0.65, -0.7], [0, -0.25, 0.35, 0.12, -0.2],
                [0.05, 0.22, 0.28, 0.1, -0.2], [-0.5, 0, 0.15, 0.2, 0.2], [0.6, 0, 0.05, 0.05, 0.4]]
    [x, y] = meshgrid(linspace(-1, 1, n), linspace(-1, 1, n))
    image = zeros(n, n)
    for k = 0..size(ellipses, 0)-1
        [cy, cx, ry, rx, density] = ellipses[k, :]
        image += density * (((y - cy) / ry) .^ 2 + ((x - cx) / rx) .^ 2 <= 1)
    end
end

function [] = main(input = "", output = "", rounds:int = 30)
    half_turn = count -> (0..count-1) * pi / count
    truth = phantom(256)
    sinogram = input == "" ? project(truth, half_turn(40)) : volread(input)
    if ndims(sinogram) != 2
        error("a sinogram has angles and detectors, but this has the size %d", size(sinogram))
    end
    angles = half_turn(size(sinogram, 0))
    first = filtered_back_projection(sinogram, angles)
    image = sirt(first, sinogram, angles, rounds)
    if input == ""
        printf("PSNR %.2f dB by back-projection, %.2f dB after SIRT", psnr(first, truth, 1), psnr(image, truth, 1))
    end
    if output == ""
        imshow(horzcat(first, image), [0, max(image)])
    else
        volwrite(output, image)
    end
end
