% A negative number does not wrap when it is compared with an unsigned one, or divided by it.
probe = __device__ (a, b) -> [max(a, b), min(a, b), clamp(a, b, 3), a > b, b < a, a <= b, a == b, b != a,
                              float(mod(b, a)), periodize(b, a), mod(a, b + 4)]
function [] = show(u)
    s = [-7]
    y = zeros(11)
    parallel_do(1, __kernel__ (pos:int) -> y[0..10] = probe(u[0], s[0]))
    print probe(u[0], s[0])
    print y
end
show(uint32([5]))
show(uint64([5]))
print max(uint32([1, 9]), -1)
%> 5 0 3 1 1 0 0 1 -2 3 2
%> 5 0 3 1 1 0 0 1 -2 3 2
%> 5 0 3 1 1 0 0 1 -2 3 2
%> 5 0 3 1 1 0 0 1 -2 3 2
%> 1 9
