% The warning comes with the first launch that falls outside, also under a guard on the data, and names the index.
function [] = __kernel__ pick(f:vec, x:vec, k:int, y:vec, pos:int)
    if x[pos] > 0
        y[pos] = f[k]
    end
end
y = zeros(100)
for k = 1..4
    parallel_do(100, [1.0, 2.0, 3.0], ones(100), k, y, pick)
    print y[0]
end
%> 2 3 0 0
%? FILE:4:\d+: warning: index \[3\] is outside `f`, whose size is \[3\]
%?! (?s)warning:.*warning:
