% Reading a variable that this position has not assigned is an error, as on the host.
function y = __device__ sign_of(v)
    if v > 0; y = 1; return; end
    if v < 0; y = -1; end
end
function [] = __kernel__ guarded(x : vec, pos : int)
    if pos > 0; t = 2; end
    if pos > 1; x[pos] = t; end
end
function [] = __kernel__ one_path(x : vec, pos : int)
    if pos != 2; t = 2; end
    x[pos] = t
end
function [] = __kernel__ no_start(x : vec, pos : int)
    for k = 0..2; total += k; end
    x[pos] = total
end
x = zeros(4)
parallel_do(4, x, guarded)
print x
%> 0 0 2 2
try; parallel_do(4, x, no_start); catch message; print message; end
%> total has no value yet
try; parallel_do(4, __kernel__ (pos : int) -> x[pos] = sign_of(pos - 1)); catch message; print message; end
%> sign_of ends without assigning its result y
parallel_do(4, x, one_path)
%exit 1
%? FILE:12:14: error: `t` has no value yet
