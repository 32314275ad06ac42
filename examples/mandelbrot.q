% The Mandelbrot set: complex numbers in a kernel, and a loop whose length differs from pixel to pixel.
%   qc examples/mandelbrot.q [OUTPUT]
import "_picture.q"

function [] = __kernel__ escape_time(steps:mat, corner:cscalar, spacing:scalar, limit:int, pos:ivec2)
    c = corner + spacing * complex(pos[1], -pos[0])
    z = c
    n = 0
    while n < limit && real(z)^2 + imag(z)^2 <= 4
        z = z * z + c
        n += 1
    end
    steps[pos] = n
end

function steps = mandelbrot(rows:int, columns:int, limit:int)
    steps = uninit(rows, columns)
    spacing = 3 / columns
    parallel_do([rows, columns], steps, complex(-2.25, spacing * rows / 2), spacing, limit, escape_time)
end

function [] = main(output = "")
    limit = 200
    steps = mandelbrot(600, 768, limit)
    glow = (steps < limit) .* sqrt(steps / limit)
    deliver(255 * saturate(glow .* reshape([2.2, 1.4, 0.8], [1, 1, 3])), output)
end
