% Updates do not race with each other, but do with a read, even one by the position that updated first.
%flags --check
%exit 1
function [] = __kernel__ count(h:vec, y:vec, pos:int)
    h[0] += 1
    if pos == 0; y[0] = h[0]; end
end
parallel_do(4, zeros(1), zeros(1), count)
%? FILE:5:.*race on `h\[0\]`: position 1 updates it here, and position 0 reads it
