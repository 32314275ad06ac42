% Red-black sweeps, swaps by one half of the grid and ordered launches draw no race warning.
function [] = __kernel__ sweep(x:mat, colour:int, pos:ivec2)
    if mod(pos[0] + pos[1], 2) == colour
        x[pos] = x[pos + [0,1]] + x[pos + [1,0]]
    end
end
function [] = __kernel__ turn(x:mat, pos:ivec2)
    if pos[0] < pos[1]
        t = x[pos]; x[pos] = x[pos[1],pos[0]]; x[pos[1],pos[0]] = t
    end
end
function [] = __kernel__ running(x:mat, pos:ivec2)
    x[pos] += x[pos - [0,1]]
end
x = ones(20, 20)
parallel_do(size(x), x, 0, sweep)
parallel_do(size(x), x, turn)
serial_do(size(x), x, running)
print x[0,0..3]
%> 2 3 5 6
%?! warning
