% All-pairs N-body on an array of instances and on separate arrays, as a kernel and as loops. The forms take
% turns, and each keeps its best time. The target for the ratio is 1.1.
%   qc --device cpu bench/nbody.q [BODIES] [ROUNDS]

type particle : mutable class
    position : vec3
    velocity : vec3
    mass : scalar
end

function [] = __device__ kick(p : vec[particle], i : int)
    a = [0.0, 0.0, 0.0]
    own = p[i]
    for j = 0..numel(p)-1
        other = p[j]
        d = other.position - own.position
        r = rsqrt(dotprod(d, d) + 0.01)
        a += d * (other.mass * r * r * r)
    end
    p[i].velocity += a
end

function [] = __device__ kick(x : vec, y : vec, z : vec, mass : vec, vx : vec, vy : vec, vz : vec, i : int)
    ax = ay = az = 0.0
    for j = 0..numel(x)-1
        [dx, dy, dz] = [x[j] - x[i], y[j] - y[i], z[j] - z[i]]
        r = rsqrt(dx * dx + dy * dy + dz * dz + 0.01)
        pull = mass[j] * r * r * r
        ax += dx * pull
        ay += dy * pull
        az += dz * pull
    end
    vx[i] += ax
    vy[i] += ay
    vz[i] += az
end

% `work` gives a number that waits for its result.
function [] = compare(name, rounds, with_instances, with_arrays)
    best = [inf, inf]
    totals = zeros(2)
    for round = 1..rounds
        for k = 0..1
            work = k == 0 ? with_instances : with_arrays
            tic()
            totals[k] = work()
            best[k] __= toc()
        end
    end
    assert(abs(totals[0] - totals[1]) <= 1e-4 * totals[1], "the two forms differ")
    printf("%s: instances %.2f ms, arrays %.2f ms, ratio %.2f", name, best[0], best[1], best[0] / best[1])
end

function [] = main(n : int = 16384, rounds : int = 15)
    [x, y, z, mass] = `randn(n), randn(n), randn(n), rand(n)'
    [vx, vy, vz] = `zeros(n), zeros(n), zeros(n)'
    p = vec[particle](n)
    p.position = transpose([x, y, z])
    p.mass = mass
    of_instances = () -> parallel_do(n, p, first_speeds)
    of_arrays = () -> parallel_do(n, vx, speeds)

    compare("kernel", rounds,
            () -> (parallel_do(n, __kernel__ (pos : int) -> kick(p, pos)); of_instances()),
            () -> (parallel_do(n, __kernel__ (pos : int) -> kick(x, y, z, mass, vx, vy, vz, pos)); of_arrays()))
    compare("loops", rounds,
            () -> (for i = 0..n-1; kick(p, i); end; of_instances()),
            () -> (for i = 0..n-1; kick(x, y, z, mass, vx, vy, vz, i); end; of_arrays()))
end

function [total : scalar] = __kernel__ first_speeds(p : vec[particle], pos : int)
    total += abs(p[pos].velocity[0])
end

function [total : scalar] = __kernel__ speeds(v : vec, pos : int)
    total += abs(v[pos])
end
