% Masks, sorting, typed local arrays, whole-vector conditions, and a value left by the round before.
function [] = __kernel__ probe(y:mat, pos:int)
    v = [3, pos, 2, 7]
    s = sort(v)
    v[v > 2] = 0.5
    counts = vec[uint8](2)
    counts[pos] = 300
    gaps = 0
    for i = 1..3
        if i > 1; gaps += i*i - before; end
        before = i*i
    end
    same = 0
    if [pos, 1] == [1, 1]; same = 1; end
    y[pos, :] = [s[0], median(s), sum(v), sum(counts), gaps, same]
end
y = zeros(3, 6)
parallel_do(3, y, probe)
print y
%> 0 2.5 3 255 8 0
%> 1 2.5 4 255 8 1
%> 2 2.5 5 0 8 0
