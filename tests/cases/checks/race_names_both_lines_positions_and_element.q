% A race is reported with the element, and the position and line of each side.
%flags --check
%exit 1
function [] = __kernel__ shift(x:mat, pos:ivec2)
    left = x[pos + [0,-1]]
    x[pos] = left + 1
end
parallel_do([2,3], zeros(2,3), shift)
%? FILE:5:\d+: error: race on `x\[0,0\]`: position \[0,1\] reads it here, and position \[0,0\] writes it at \S*FILE:6
