% One stage of a cell counter. bench/editing.py repeats it under new names, to make a long file.
type spot_N : mutable class
    centre : vec2
    area : scalar
    brightness : scalar
end

% The mean brightness of a spot, in photons per µm².
function d = density_N(self : spot_N)
    d = self.area > 0 ? self.brightness / self.area : 0.0
end

function w = __device__ weight_N(difference : scalar, sigma : scalar)
    w = exp(-difference * difference / (2 * sigma * sigma))
end

% Smooths `x`, but not across edges.
function [] = __kernel__ bilateral_N(x : mat'mirror, y : mat, radius : int, sigma : scalar, pos : ivec2)
    total = 0.0
    weights = 0.0
    for k = -radius..radius
        for l = -radius..radius
            value = x[pos + [k, l]]
            w = weight_N(value - x[pos], sigma) * weight_N(sqrt(k * k + l * l), radius)
            total += w * value
            weights += w
        end
    end
    y[pos] = total / weights
end

function [strongest : scalar] = __kernel__ edges_N(x : mat'clamped, y : mat, pos : ivec2)
    across = x[pos + [-1, 1]] + 2 * x[pos + [0, 1]] + x[pos + [1, 1]]
    across -= x[pos + [-1, -1]] + 2 * x[pos + [0, -1]] + x[pos + [1, -1]]
    down = x[pos + [1, -1]] + 2 * x[pos + [1, 0]] + x[pos + [1, 1]]
    down -= x[pos + [-1, -1]] + 2 * x[pos + [-1, 0]] + x[pos + [-1, 1]]
    y[pos] = sqrt(across^2 + down^2)
    strongest ^^= sqrt(across^2 + down^2)
end

% Otsu's threshold, from 0 to 1.
function level = threshold_N(x : mat)
    counts = zeros(256)
    parallel_do(size(x), x, counts, __kernel__ (x : mat, h : vec, pos : ivec2) -> h[int(255 * x[pos])] += 1)
    below = cumsum(counts)
    moments = cumsum(counts .* (0..255))
    best = 0.0
    level = 0.0
    for t = 0..254
        above = below[255] - below[t]
        if below[t] == 0 || above == 0
            continue
        end
        spread = below[t] * above * (moments[t] / below[t] - (moments[255] - moments[t]) / above)^2
        if spread > best
            best = spread
            level = t / 255
        end
    end
end

function spots = measure_N(x : mat, mask : mat, cells = 8)
    spots = vec[spot_N](cells * cells)
    [height, width] = size(x)
    for i = 0..height - 1
        for j = 0..width - 1
            if mask[i, j] > 0
                n = int(i * cells / height) * cells + int(j * cells / width)
                spots[n].centre += [i, j]
                spots[n].area += 1
                spots[n].brightness += x[i, j]
            end
        end
    end
end

function y = stage_N(x : mat)
    background = gaussian_filter(immedfilt(x, 3), 8.0)
    flat = saturate(x - background + mean(background))
    y = uninit(size(x))
    parallel_do(size(x), flat, y, 3, 0.1, bilateral_N)
    outline = zeros(size(x))
    strongest = parallel_do(size(x), y, outline, edges_N)
    mask = imdilate(imerode(float(y > threshold_N(y)), ones(3, 3)), ones(3, 3))
    spots = measure_N(y, mask)
    densest = 0.0
    for spot = spots
        densest = max(densest, spot.density_N())
    end
    if strongest < 0.01
        print "stage N found no edges"
    else
        printf("%d pixels, at most %.2f per µm²\n", sum(mask), densest)
    end
    y = imfilter(y, ones(3, 3) / 9, "mirror")
end

image = stage_N(image)

