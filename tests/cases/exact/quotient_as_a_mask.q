% An index of the array's own size is a mask, so its fractions count as true.
x = [[1, 2], [3, 4]]
m = [[0, 1], [2, 0]]
print x[m / 2]
%> 2 3
