% Writes race even when they store one value, here through a boundary mode.
%flags --check
%exit 1
function [] = __kernel__ fill(y:vec'clamped, pos:int)
    y[pos] = 1
end
parallel_do(5, zeros(4), fill)
%? FILE:5:.*race on `y\[3\]`: position 4 writes it here, and position 3 writes it
