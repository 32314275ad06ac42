% Turns by a quarter are exact, and 1i^4 is 1.
function [] = __kernel__ turn(z : cvec, pos : int)
    z[mod(pos, 2)] *= 1i
end
z = complex([1.0, 2.0], [0.0, 0.0])
parallel_do(2 * 400001, z, turn)
print real(z) + 0, imag(z)
%> 0 0 1 2
parallel_do(2, z, __kernel__ (z : cvec, pos : int) -> z[pos] /= 1i)
print real(z), imag(z) + 0
%> 1 2 0 0
parallel_do([[8], [4]], z, __kernel__ (z : cvec, blkpos : int) -> z[0] *= 1i)
%exit 1
%? FILE:12:\d+: error: in a kernel with blocks, a complex element that positions may share takes only \+= and -=
