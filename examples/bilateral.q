% The bilateral filter: a blur that keeps edges, since a neighbour counts less the more its value differs.
%   qc examples/bilateral.q [IMAGE [OUTPUT]]
import "_picture.q"

function y = bilateral(image, sigma_space:scalar, sigma_value:scalar)
    radius = int(ceil(2 * sigma_space))

    function [] = __kernel__ average(x:mat'mirror, y:mat, pos:ivec2)
        total = 0.0
        weights = 0.0
        for dy = -radius..radius
            for dx = -radius..radius
                value = x[pos + [dy, dx]]
                weight = exp(-(dy^2 + dx^2) / (2 * sigma_space^2) - (value - x[pos])^2 / (2 * sigma_value^2))
                total += weight * value
                weights += weight
            end
        end
        y[pos] = total / weights
    end

    y = uninit(size(image))
    parallel_do(size(image), image, y, average)
end

function [] = main(input = "", output = "")
    try_denoiser(noisy -> bilateral(noisy, 2, 35), 15, input, output)
end
