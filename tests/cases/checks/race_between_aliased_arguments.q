% Two parameters that are one array can race.
%flags --check
%exit 1
function [] = __kernel__ reverse(from:vec, to:vec, pos:int)
    to[pos] = from[5 - pos]
end
x = zeros(6)
parallel_do(6, x, zeros(6), reverse)
print 1
parallel_do(6, x, x, reverse)
%> 1
%? FILE:5:.*race
