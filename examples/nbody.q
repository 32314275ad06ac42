% Two clusters of stars fall into each other: an array of instances, methods, and loops that run in parallel.
%   qc examples/nbody.q [OUTPUT] [STARS] [STEPS]
import "_picture.q"

type particle : mutable class
    position : vec3
    velocity : vec3
    mass : scalar
end

% Keeps close encounters finite.
softening = 0.05

function a = pull_from(self:particle, other:particle)
    d = other.position - self.position
    r = rsqrt(dotprod(d, d) + softening^2)
    a = d * (other.mass * r^3)
end

function [] = kick(stars:vec[particle], dt)
    for i = 0..numel(stars)-1
        a = [0.0, 0.0, 0.0]
        for j = 0..numel(stars)-1
            a += stars[i].pull_from(stars[j])
        end
        stars[i].velocity += dt * a
    end
end

function [] = drift(stars:vec[particle], dt)
    for i = 0..numel(stars)-1
        stars[i].position += dt * stars[i].velocity
    end
end

function [] = leapfrog(stars:vec[particle], dt, steps)
    for step = 1..steps
        drift(stars, dt / 2)
        kick(stars, dt)
        drift(stars, dt / 2)
    end
end

function [total:scalar] = __kernel__ energy(stars:vec[particle], pos:int)
    star = stars[pos]
    potential = 0.0
    for j = 0..numel(stars)-1
        d = stars[j].position - star.position
        potential -= j == pos ? 0.0 : stars[j].mass * rsqrt(dotprod(d, d) + softening^2)
    end
    total += star.mass * (dotprod(star.velocity, star.velocity) + potential) / 2
end

function stars = two_clusters(n:int)
    stars = vec[particle](n)
    for i = 0..n-1
        side = 2 * mod(i, 2) - 1
        stars[i] = particle(position := side * [0.3, 1.0, 0.0] + 0.25 * randn(3),
                            velocity := side * [0.2, -0.2, 0.0] + 0.35 * randn(3), mass := 1 / n)
    end
end

function image = photograph(stars:vec[particle], side:int)
    light : mat'linear'safe = zeros(side, side)
    for i = 0..numel(stars)-1
        at = side * (stars[i].position / 5 + 0.5)
        light[at[0], at[1]] += 1
    end
    image = 255 * saturate(sqrt(light))
end

function [] = main(output = "", n:int = 4096, steps:int = 200)
    stars = two_clusters(n)
    before = parallel_do(n, stars, energy)
    leapfrog(stars, dt := 0.01, steps := steps)
    printf("energy %.5f before, %.5f after", before, parallel_do(n, stars, energy))
    deliver(photograph(stars, 512), output)
end
