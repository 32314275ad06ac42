% A position that returns early does not reach the barrier.
%flags --check
%exit 1
function [] = __kernel__ early(y:vec, pos:int)
    if pos == 4; return; end
    syncthreads
    y[pos] = 1
end
parallel_do([[8],[4]], zeros(8), early)
%? FILE:6:.*barrier: position 5 waits here, but position 4 ends without reaching it
