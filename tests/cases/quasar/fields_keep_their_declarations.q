% A field keeps its length and its mode, whatever else meets the same expression.
type mirrored : mutable class
    m : vec'mirror
    v : vec2
end
type wrapped : class
    m : vec'circular
end
function y = before(o, inner)
    y = o.m[inner() - 1]
end
a = mirrored([10, 20, 30], [1, 2])
b = wrapped([1, 2, 0])
print before(a, () -> before(b, () -> 0))
%> 20
a.v *= [[0, 1], [1, 0]]
try
    a.v *= ones(2, 3)
catch message
    print "refused"
end
print a.v
%> refused 2 1
