% Local arrays may be indexed by data, sorted, and longer than any register; so may slices.
function [] = __kernel__ rank_and_total(x:mat, y:mat, pos:int)
    w = zeros(5)
    for i = 0..4
        j = i
        while j > 0 && w[j-1] > x[pos, i]
            w[j] = w[j-1]
            j -= 1
        end
        w[j] = x[pos, i]
    end
    row = 2 * x[pos, :]
    y[pos, :] = [w[0], w[2], w[4], sum(row), max(row[10..99])]
end
x = zeros(19, 100)
for i = 0..18; for j = 0..99; x[i,j] = mod(7*j + i, 10); end; end
y = zeros(19, 5)
parallel_do(19, x, y, rank_and_total)
% Row 0 starts 0 7 4 1 8, and row 18 starts 8 5 2 9 6; every row holds each digit ten times.
print y[0,:], y[18,:]
%> 0 4 8 900 18 2 6 9 900 18
