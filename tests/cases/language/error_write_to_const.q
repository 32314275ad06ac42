% 'const forbids writes.
%exit 1
function [] = clear(x : vec'const)
    x[0] = 0
end
clear(ones(3))
%? FILE:4:\d+: error: `x` is 'const
