type point : class
    x : scalar
    y : scalar
end
type particle : mutable class
    mass : scalar
    v : vec2
    at : point
    hits : int
end
type world : class
    gravity : vec2
    dt : scalar
    drag : vec
end

function y = __device__ energy(self : particle)
    y = self.mass * dotprod(self.v, self.v) / 2
end

function [total : scalar] = __kernel__ step(p : vec[particle], w : world, pos : int)
    p[pos].hits += 1
    v = p[pos].v * w.drag[pos] + w.gravity * w.dt
    p[pos].v = v
    p[pos].at = point(x := p[pos].at.x + v[0] * w.dt, y := p[pos].at.y + v[1] * w.dt)
    total += p[pos].energy()
end
