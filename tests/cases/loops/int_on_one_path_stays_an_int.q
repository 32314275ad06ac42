% Compiled loops keep each path's type, as the interpreter does. 2^24 + 1 is no float32.
%flags --disable-pass loop-costs
x = ones(100); y = vec[int](100)
s = 16777217
for i = 0..99; if x[i] < 0; s += x[i]; else; s += 2; end; end
print s, type(s)
%> 16777417 int
for i = 0..99; s += x[i] > 0 ? 2 : x[i]; end
print s, type(s)
%> 16777617 int
for i = 0..99; v = i < 99 ? 16777217 + i : 0.5; y[i] = v - 16777216; end
print y[0], y[98], v
%> 1 99 0.5
best = 16777217
for i = 0..99; if x[i] > best; best = x[i]; end; end
print best
%> 16777217
for i = 0..99; w = i < 100 ? -1 : uint32(i); y[i] = w; end
print y[7], w
%> -1 -1
for i = 0..99; root = x[i] > 0 ? -4.0 : 1i; y[i] = isnan(real(sqrt(root))); end
print y[7]
%> 1
function kind = kind_of(v : int); kind = 1; end
function kind = kind_of(v : scalar); kind = 2; end
for i = 0..99; y[i] = kind_of(i < 50 ? 3 : 3.5); end
print y[0], y[99]
%> 1 2
for i = 0..99; pair = x[i] > 0 ? [16777217, i] : [0.5, 0.5]; end
print pair
%> 16777217 99
