% Elements that the host wrote, singly or by a slice, are written. An update needs a written element.
%flags --check
%exit 1
function [] = __kernel__ bump(x:vec, pos:int)
    x[pos] += 1
end
x = uninit(5)
x[0] = 7
x[1..3] = [1, 2, 3]
parallel_do(4, x, bump)
print x[0..3]
parallel_do(5, x, bump)
%> 8 2 3 4
%? FILE:5:.*position 4 updates `x\[4\]`, which is uninitialised
