% A vec serves as a one-row mat and a mat as a one-channel cube, and extra indices of 0 are allowed.
v = [5.0, 6.0, 7.0]
print v[0, 2], v[2, 0], v[0, 1, 0], v[0, :], size(v[0, :])
%> 7 7 6 5 6 7 1 3
function y = corner(m : mat)
    m[0, 0] = -1
    y = m[[0, 2]]
end
print corner(v), v
%> 7 -1 6 7
function y = last(c : cube)
    y = c[[1, 1, 0]] + c[1, 1, 0]
end
m = [[1, 2], [3, 4]]
print last(m), size(m[:, :, 0]), size(m[:, :, :], 2)
%> 8 2 2 1
function y = squares(x : vec)
    y = x * x
end
print squares(m[:, 1]), m[:, 1] + [10, 20], size(m[:, 1] + [10, 20]), size(m[:, 1] + [1, 2, 3])
%> 4 16 12 24 2 1 2 3
n = 4
n[0] += 1
print n, n[0], n[0, 0]
%> 5 5 5
[h, w, c] = size(m)
[rows, columns] = size(zeros(3, 5, 1))
print h, w, c, rows, columns
%> 2 2 1 3 5
