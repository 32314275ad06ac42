gain = 2

function [s:scalar, top:scalar] = __kernel__ blur(x:cube'mirror, y:cube, offset:scalar, pos:ivec2)
    y[pos[0], pos[1], 0..2] = gain * (x[pos[0] - 1, pos[1], 0..2] + x[pos[0], pos[1] + 1, 0..2]) + offset
    s += x[pos[0], pos[1], 0]
    top ^^= x[pos[0], pos[1], 1]
end

function [] = __kernel__ count(x:vec[uint8], bins:vec[int]'checked, pos:int)
    bins[x[pos]] += 1
end

function [found:double, n:ivec2] = __kernel__ search(x:vec, pos:int)
    if x[pos] < 0
        found = double(x[pos]) / 3
        print "100% \"at\"", pos
    end
    n += [1, pos]
end

function [] = __kernel__ reverse(x:vec, pos:int, blkpos:int, blkdim:int)
    tile = shared(blkdim)
    tile[blkpos] = x[pos]
    syncthreads
    x[pos] = tile[blkdim - 1 - blkpos]
end
