% syncthreads orders a block's accesses to a global array, but not those of different blocks.
%flags --check
%exit 1
function [] = __kernel__ rotate(x:vec'circular, y:vec, pos:int)
    x[pos] = pos
    syncthreads
    y[pos] = x[pos + 1]
end
y = zeros(8)
parallel_do([[8],[8]], zeros(8), y, rotate)
print y
parallel_do([[8],[4]], zeros(8), y, rotate)
%> 1 2 3 4 5 6 7 0
%? FILE:5:.*race on `x\[4\]`: position 4 writes it here, and position 3 reads it
