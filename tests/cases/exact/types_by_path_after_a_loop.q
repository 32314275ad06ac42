% After a long loop each variable has the type and shape that its own path gave it.
n = 300000
bytes = uint8(mod(0..n-1, 200))
x = ones(n, 3)
[best, never, none, some, exact] = [0, 0, 0, 0, 0.0]
for i = 0..n-1
    if bytes[i] > best; best = bytes[i]; end
    if bytes[i] > 250; never = bytes[i]; none += x[i, :]; end
    if bytes[i] == 199; some += x[i, :]; end
    wide = bytes[i] > 250 ? 0.5 : 16777217
    exact = double(0) + wide
end
print best, type(best), type(never), none, type(none), some, exact
%> 199 uint8 int 0 int 1500 1500 1500 16777217
