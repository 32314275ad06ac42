% A mirrored rotation and its adjoint with 'linear and 'cubic, as ratios to the same kernels written out by hand.
import "_timing.q"

function p = __device__ source(pos, angle)
    p = [cos(angle) * pos[0] - sin(angle) * pos[1] + 3.3, sin(angle) * pos[0] + cos(angle) * pos[1] - 100]
end

linear = __kernel__ (x:mat'linear'mirror, y:mat, angle, pos:ivec2) -> y[pos] = x[source(pos, angle)]
cubic = __kernel__ (x:mat'cubic'mirror, y:mat, angle, pos:ivec2) -> y[pos] = x[source(pos, angle)]
adjoint = __kernel__ (x:mat'linear'mirror, y:mat, angle, pos:ivec2) -> x[source(pos, angle)] += y[pos]

function [i, j, a, b] = __device__ split(p)
    [i, j] = int(floor(p))
    [a, b] = p - floor(p)
end

function [] = __kernel__ linear_by_hand(x:mat'mirror, y:mat, angle, pos:ivec2)
    [i, j, a, b] = split(source(pos, angle))
    y[pos] = lerp(lerp(x[i, j], x[i, j+1], b), lerp(x[i+1, j], x[i+1, j+1], b), a)
end

function w = __device__ keys(t)
    w = [((1 - 0.5*t)*t - 0.5)*t, (1.5*t - 2.5)*t*t + 1, ((2 - 1.5*t)*t + 0.5)*t, (0.5*t - 0.5)*t*t]
end

function [] = __kernel__ cubic_by_hand(x:mat'mirror, y:mat, angle, pos:ivec2)
    [i, j, a, b] = split(source(pos, angle))
    [down, across] = [keys(a), keys(b)]
    total = 0.0
    for k = 0..3
        total += down[k] * sum(across .* x[i+k-1, j-1..j+2])
    end
    y[pos] = total
end

function [] = __kernel__ adjoint_by_hand(x:mat'mirror, y:mat, angle, pos:ivec2)
    [i, j, a, b] = split(source(pos, angle))
    x[i, j] += (1-a) * (1-b) * y[pos]
    x[i, j+1] += (1-a) * b * y[pos]
    x[i+1, j] += a * (1-b) * y[pos]
    x[i+1, j+1] += a * b * y[pos]
end

function [] = main(n:int = 2048)
    kernels = `linear, linear_by_hand, cubic, cubic_by_hand, adjoint, adjoint_by_hand'
    x = rand(n, n)
    y = zeros(n, n)
    for angle = [0.02, 0.5]
        ms = inf * ones(6)
        for round = 1..5
            for k = 0..5
                ms[k] __= median_ms(() -> parallel_do([n, n], x, y, angle, kernels[k]))
            end
        end
        printf("%.2f rad: linear %.2f ms, %.2f; cubic %.2f ms, %.2f; adjoint %.2f ms, %.2f", angle,
               ms[0], ms[0] / ms[1], ms[2], ms[2] / ms[3], ms[4], ms[4] / ms[5])
    end
end
