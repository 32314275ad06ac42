% Each tree has 2^50 leaves, but only 51 instances.
type pair : class
    left : ??
    right : ??
end
[a, b, c] = [1, 1, 2]
for k = 1..50
    c = pair(b, c)
    a = pair(a, a)
    b = pair(b, b)
end
print a == b, a == c
%> 1 0
