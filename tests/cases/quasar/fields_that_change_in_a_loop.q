% A loop replaces an instance in a field, and gives another field three types of number.
type point : class
    x : int
    y : int
end
type walker : mutable class
    at : point
end
w = walker(point(1, 2))
start = w.at
for i = 1..300000
    w.at = point(w.at.x + 1, mod(w.at.y + w.at.x, 7))
end
print w.at.x, w.at.y, start.x
%> 300001 3 1
o = object()
o.s = 3
o.count = 0
a = double(ones(300000))
for i = 0..numel(a)-1
    o.s += 1.0
    o.s += a[i]
    o.count += 1
end
print o.s, o.count
%> 600003 300000
