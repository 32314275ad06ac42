% A kernel picks the overload that the host would for the value on its path. A fraction never picks `int`.
function y = __device__ kind(a : int); y = 1; end
function y = __device__ kind(a : scalar); y = 2; end
function y = __device__ kind(a : vec2); y = 3; end
function y = __device__ pair(a : int, b : int); y = 1; end
function y = __device__ pair(a, b); y = 2; end
function y = __device__ probe(i)
    v = 7
    if i == 1; v = 0.5; end
    w = 0.5
    if i == 2; w = [1.0, 2.0]; end
    y = 100 * kind(v) + 10 * kind(w) + pair(i / 2, i)
end
y = zeros(3)
parallel_do(3, __kernel__ (pos : int) -> y[pos] = probe(pos))
print probe(0), probe(1), probe(2), y
%> 121 222 131 121 222 131
