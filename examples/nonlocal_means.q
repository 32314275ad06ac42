% Non-local means: each pixel becomes an average of the pixels nearby whose surroundings look like its own.
%   qc examples/nonlocal_means.q [IMAGE [OUTPUT]]
import "_picture.q"

% The mean squared difference between the squares around p and q.
function distance = __device__ patch_distance(x:mat'mirror, p:ivec2, q:ivec2, radius:int)
    distance = 0.0
    for dy = -radius..radius
        for dx = -radius..radius
            distance += (x[p + [dy, dx]] - x[q + [dy, dx]])^2
        end
    end
    distance /= (2 * radius + 1)^2
end

% `sigma` is the deviation of the noise, which by itself puts 2*sigma^2 between two patches.
function y = nonlocal_means(image, sigma:scalar, patch_radius:int = 1, search_radius:int = 5)
    function [] = __kernel__ average(x:mat'mirror, y:mat, pos:ivec2)
        total = 0.0
        weights = 0.0
        for dy = -search_radius..search_radius
            for dx = -search_radius..search_radius
                other = pos + [dy, dx]
                excess = max(patch_distance(x, pos, other, patch_radius) - 2 * sigma^2, 0)
                weight = exp(-excess / (0.6 * sigma)^2)
                total += weight * x[other]
                weights += weight
            end
        end
        y[pos] = total / weights
    end

    y = uninit(size(image))
    parallel_do(size(image), image, y, average)
end

function [] = main(input = "", output = "")
    try_denoiser(noisy -> nonlocal_means(noisy, 15), 15, input, output)
end
