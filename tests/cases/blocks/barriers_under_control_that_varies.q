% Barriers work in loops whose bounds differ by position and under conditions read from shared memory.
function [] = __kernel__ rounds(y:vec, pos:int, blkpos:int, blkidx:int)
    ring = shared(3)
    ring[blkpos] = blkidx
    syncthreads
    count = int(ring[0])
    syncthreads
    mine = blkpos
    if count == 2
        y[pos] = -1
        return
    end
    for i = blkpos..blkpos + count
        ring[blkpos] = mine + 10 * i
        syncthreads
        mine = ring[mod(blkpos + 1, 3)]
        syncthreads
    end
    y[pos] = mine
end
y = zeros(9)
parallel_do([[9],[3]], y, rounds)
print y
%> 11 22 0 42 30 21 -1 -1 -1
