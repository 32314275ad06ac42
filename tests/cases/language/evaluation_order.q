% Operands are computed from left to right, also when a later one writes to what an earlier one read.
function y = spoil(x)
    x[:] = 100
    y = 1
end
a = [1.0, 2.0]
print a * 2 + spoil(a)
%> 3 5
a = [1.0, 2.0]
print a[0..1], spoil(a), a
%> 1 2 1 100 100
a = [1.0, 2.0]
b = zeros(2, 2)
b[spoil(a), :] = a + 1
print b
%> 0 0 2 3
counts = zeros(3)
counts[[1, 1, 2]] += 1
counts[[0, 0]] = [4, 5]
print counts
%> 5 1 1
v = [1, 2, 3]
v[2..-1..0] = v
v[0..1] = v[1..2] / 2
print v
%> 1 0.5 1
for item = v
    v[2] = 9
end
print item
%> 1
