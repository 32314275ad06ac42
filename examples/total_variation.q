% Total-variation denoising by Chambolle's projection. The result u minimises
% sum((u - f).^2) / 2 + weight * sum(|gradient of u|), and is f less the divergence of a field p.
%   qc examples/total_variation.q [IMAGE [OUTPUT]]
import "_picture.q"

% Backward differences, with zeros outside.
function [] = __kernel__ subtract_divergence(f:mat, p:cube'safe, u:mat, pos:ivec2)
    i = pos[0]
    j = pos[1]
    u[pos] = f[pos] - (p[i, j, 0] - p[i - 1, j, 0] + p[i, j, 1] - p[i, j - 1, 1])
end

% Forward differences, which are 0 at the far border.
function [] = __kernel__ update_field(u:mat'clamped, p:cube, weight:scalar, pos:ivec2)
    step = 0.25 * ([u[pos + [1, 0]], u[pos + [0, 1]]] - u[pos])
    p[pos[0], pos[1], 0..1] = (p[pos[0], pos[1], 0..1] - step) / (1 + sqrt(sum(step .^ 2)) / weight)
end

function u = denoise_tv(f, weight:scalar, iterations:int)
    u = copy(f)
    p = zeros(size(f), 2)
    for iteration = 1..iterations
        parallel_do(size(f), u, p, weight, update_field)
        parallel_do(size(f), f, p, u, subtract_divergence)
    end
end

function [] = main(input = "", output = "")
    try_denoiser(noisy -> denoise_tv(noisy, 9, 50), 15, input, output)
end
