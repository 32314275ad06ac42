% What one block wrote to a shared array does not count as written in the next.
%flags --check
%exit 1
function [] = __kernel__ peek(y:vec, pos:int, blkpos:int)
    tile = shared(2)
    if pos != 3; tile[blkpos] = 1; end
    syncthreads
    y[pos] = tile[1]
end
parallel_do([[4],[2]], zeros(4), peek)
%? FILE:8:.*position 2 reads `tile\[1\]`, which is uninitialised
