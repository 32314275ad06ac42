% Every position reaches the barrier once, but not in the same trip of the loop.
%flags --check
%exit 1
function [] = __kernel__ stagger(y:vec, pos:int)
    for t = 0..1
        if t == mod(pos, 2); syncthreads; end
    end
    y[pos] = 1
end
parallel_do([[4],[4]], zeros(4), stagger)
%? FILE:6:.*barrier: position 0 waits here, but position 1 reaches it in another trip
