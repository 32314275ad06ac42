% Strings join, compare and index; fields and elements may be the targets of several results.
s = "image" + ".png"
print s, s == "image.png", s != "image.png", s == 3, s[0], s[6..8], numel(s)
%> image png 1 0 0 i png 9
o = object()
o.inner = object()
o.inner.name = "a"
o.inner.name += "b"
v = zeros(3)
c = cell(2)
[o.rows, v[1], c[0]] = [4, 5, 6]
c[1] = ones(2)
c[1][0] = 8
c[0] *= 2
print o.inner.name, o.rows, v, c[0], c[1]
%> ab 4 0 5 0 12 8 1
for item = `"x", 2, [3, 4]'
    print item
end
%> x 2 3 4
[first, second] = `"p", 7'
print first, second, [size(v), 9], [0..2]
%> p 7 1 3 9 0 1 2
