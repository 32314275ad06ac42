% Masks, ranges and positions are told apart in a compiled loop as they are on the host.
%flags --disable-pass loop-costs
a = [[1.0, 2], [3, 4], [5, 6]]; column = a[:, 1]; keep = [0, 0, 1] > 0
for i = 0..3; rows = a[keep, :]; end
for i = 0..3; top = column[0..1]; end
print rows, size(rows), top, size(top)
%> 5 6 1 2 2 4 2 1
for i = 0..3; column[[[0], [0], [7]]] = 9; end
print column
%> 2 4 9
for i = 0..3; s = sum([i < 9 ? 16777217 : 0.5, 2]); end
print s
%> 16777219
