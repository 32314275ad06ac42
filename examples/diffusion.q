% Perona-Malik anisotropic diffusion: brightness flows between neighbours, but hardly across an edge.
%   qc examples/diffusion.q [IMAGE [OUTPUT]]
import "_picture.q"

% With 'clamped, nothing flows through the border.
function [] = __kernel__ diffusion_step(x:mat'clamped, y:mat, edge:scalar, pos:ivec2)
    differences = [x[pos + [-1, 0]], x[pos + [1, 0]], x[pos + [0, -1]], x[pos + [0, 1]]] - x[pos]
    y[pos] = x[pos] + 0.2 * sum(differences ./ (1 + (differences / edge) .^ 2))
end

% Differences well above `edge` are kept.
function x = diffuse(image, edge:scalar, steps:int)
    x = copy(image)
    y = uninit(size(x))
    for step = 1..steps
        parallel_do(size(x), x, y, edge, diffusion_step)
        [x, y] = [y, x]
    end
end

function [] = main(input = "", output = "")
    try_denoiser(noisy -> diffuse(noisy, 12, 8), 15, input, output)
end
