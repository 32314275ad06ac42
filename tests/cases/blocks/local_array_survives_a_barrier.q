% Each position keeps its own local array across a barrier, in a block with a channel dimension.
function [] = __kernel__ keep(y:cube, pos:ivec3)
    own = zeros(40)
    own[pos[1]] = 10 * pos[1] + pos[2]
    syncthreads
    y[pos] = own[pos[1]] + own[4 - pos[1]]
end
y = zeros(1,5,2)
parallel_do([[1,5,2],[1,5,2]], y, keep)
print y
%> 0 1 10 11 40 42 30 31 40 41
