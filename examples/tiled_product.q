% A matrix product by tiles. The positions of a block load a tile of each factor into shared memory together,
% so that each element is fetched once for the block and used 16 times.
%   qc examples/tiled_product.q [SIZE]

% Tiles may hang over the edge: reads outside give 0, and writes outside are dropped.
function [] = __kernel__ multiply_tiles(a:mat, b:mat, c:mat, pos:ivec2, blkpos:ivec2, blkdim:ivec2)
    side = blkdim[0]
    a_tile = shared(side, side)
    b_tile = shared(side, side)
    total = 0.0
    for first = 0..side..size(a, 1)-1
        a_tile[blkpos] = a[pos[0], first + blkpos[1]]
        b_tile[blkpos] = b[first + blkpos[0], pos[1]]
        syncthreads
        for k = 0..side-1
            total += a_tile[blkpos[0], k] * b_tile[k, blkpos[1]]
        end
        syncthreads
    end
    c[pos] = total
end

function c = tiled_product(a, b, side:int = 16)
    assert(size(a, 1) == size(b, 0), "the sizes %d and %d do not fit", size(a), size(b))
    c = uninit(size(a, 0), size(b, 1))
    grid = side * int(ceil(size(c) / side))
    parallel_do([grid, [side, side]], a, b, c, multiply_tiles)
end

function [] = main(n:int = 250)
    a = rand(n, n)
    b = rand(n, n)
    print "largest difference from a * b:", max(abs(tiled_product(a, b) - a * b))
end
