% The filter of filter11.q in other forms: any radius, channel count, side, mode, loop order and element type.
import "_timing.q"

function read = reader(image, mode)
    match mode with
    | "safe" -> a : 'safe = image; read = __device__ (i, j, c) -> a[i, j, 0..c-1]
    | "mirror" -> b : 'mirror = image; read = __device__ (i, j, c) -> b[i, j, 0..c-1]
    | "symmetric" -> d : 'symmetric = image; read = __device__ (i, j, c) -> d[i, j, 0..c-1]
    | "circular" -> e : 'circular = image; read = __device__ (i, j, c) -> e[i, j, 0..c-1]
    | "clamped" -> f : 'clamped = image; read = __device__ (i, j, c) -> f[i, j, 0..c-1]
    end
end

function [] = main(r:int, channels:int, n:int, mode, order, element)
    image = rand(n, n, channels)
    if element == "uint8"
        image = uint8(255 * image)
    end
    read = reader(image, mode)
    mask = rand(2*r+1, 2*r+1)
    out = uninit(n, n, channels)

    function [] = __kernel__ rows_first(pos:ivec2)
        total = zeros(channels)
        for k = -r..r
            for l = -r..r
                total += mask[k+r, l+r] * read(pos[0]+k, pos[1]+l, channels)
            end
        end
        out[pos[0], pos[1], :] = total
    end

    function [] = __kernel__ columns_first(radius:int, pos:ivec2)
        total = zeros(channels)
        for l = -radius..radius
            for k = -radius..radius
                total += mask[k+radius, l+radius] * read(pos[0]+k, pos[1]+l, channels)
            end
        end
        out[pos[0], pos[1], :] = total
    end

    if order == "rows"
        print median_ms(() -> parallel_do([n, n], rows_first))
    else
        print median_ms(() -> parallel_do([n, n], r, columns_first))
    end
end
