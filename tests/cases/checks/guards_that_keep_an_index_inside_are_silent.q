% No warning when a guard on the counter, the position or the data keeps the access inside or from running.
function [] = __kernel__ total(f:vec, used:vec, n:int, y:vec, pos:int)
    t = 0.0
    for k = -2..5
        if k >= 0 && k < numel(f); t += f[k]; end
        if k == pos; t += 10 * f[k]; end
        if used[pos] > 0; t += f[-1]; end
    end
    for k = 1..n
        t += f[7]
    end
    y[pos] = t
end
y = zeros(3)
parallel_do(3, [1.0, 2.0, 3.0], zeros(3), 0, y, total)
print y
%> 16 26 36
%?! warning
