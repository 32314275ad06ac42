% Masks read, assign and update at any rank, and stay masks when kept in a variable or edited.
x = reshape(0..11, [2, 3, 2]) * 1.0
x[x > 8] = -1
x[x == 2 || x == 3] += 0.5
print x[x < 0], x[0, 1, :]
%> -1 -1 -1 2.5 3.5
m = [[1, 2], [3, 4]]
pick = [[0, 7], [1, 0]]
print m[pick]
%> 2 3
m[pick] = [20, 30]
m[m == 1] = 0.5
print m
%> 0.5 20 30 4
v = [10, 20, 30, 40]
keep = v > 15
keep[2] = false
print v[keep], v[!keep], numel(v[v > 100])
%> 20 40 10 30 0
keep |= v == 10
print v[keep], m[[1, 0] > 0, :]
%> 10 20 40 0.5 20
keep[0] = 2.5
print keep
%> 2.5 1 0 1
v[v > 25] = v[v > 25] / 4
print v, v > 10 ? 1 : -1
%> 10 20 7.5 10 -1 1 -1 -1
