% Without --check an in-place stencil draws one warning, however often and on whatever sizes it runs.
function [] = __kernel__ smooth(x:mat'clamped, pos:ivec2)
    x[pos] = 0.5 * (x[pos] + x[pos + [0,17]])
end
for n = 60..62
    x = ones(40, n)
    parallel_do(size(x), x, smooth)
end
print sum(x)
%> 2480
%? FILE:3:\d+: warning: race on `x
%?! (?s)warning:.*warning:
