% Without --check a missing syncthreads draws a warning, and the kernel that has it does not.
function [] = __kernel__ right(y:vec, pos:int, blkpos:int)
    tile = shared(64)
    tile[blkpos] = 1
    syncthreads
    y[pos] = tile[63 - blkpos]
end
function [] = __kernel__ wrong(y:vec, pos:int, blkpos:int)
    tile = shared_zeros(64)
    tile[blkpos] = 1
    y[pos] = tile[63 - blkpos]
end
parallel_do([[640],[64]], zeros(640), right)
parallel_do([[640],[64]], zeros(640), wrong)
%? FILE:(10|11):\d+: warning: race on `tile
%?! FILE:[4-6]:
