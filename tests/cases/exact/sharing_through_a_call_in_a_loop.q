% A function that gives back a variable of the file shares it, and so does a chain of names.
function y = current(); y = v; end
s = 0
for i = 0..299999
    v = [i, 0]
    w = current()
    v[1] = 2
    s += w[1]
end
a = [1, 2]
for i = 0..299999
    t = i > 2 ? a : [0, 0]
    c = t
end
c[0] = 9
print s, a
%> 600000 9 2
