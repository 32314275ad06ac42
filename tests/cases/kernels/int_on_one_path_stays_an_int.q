% A variable that is a scalar on another path is still an int where it was given one. 2^24 + 1 is no float32.
function [] = __kernel__ k(y : mat[int], big : int, pos : int)
    v = big
    if pos == 1; v = 0.5; end
    y[pos, 0] = v
    y[pos, 1] = v + 2
    y[pos, 2] = v == big - 1
    y[pos, 3] = v * 256                 % wraps as an int
    y[pos, 4] = isnan(mod(v, 0))
    pair = [v, big + 2]
    pair[0] = pair[0] + 4
    y[pos, 5] = pair[0]
    y[pos, 6] = pair[1]
    s = 0
    for i = 1..pos; s += 0.25; end
    y[pos, 7] = s + big
    for i = v..v + 2; y[pos, 8] = i; end
end
y = mat[int](2, 9)
parallel_do(2, y, 16777217, k)
print y
%> 16777217 16777219 0 256 0 16777221 16777219 16777217 16777219
%> 0 2 0 128 1 4 16777220 16777216 2
