% A variable that is last given another's array shares it, also where other iterations give it a new one.
g = [1, 2]
for i = 0..299999; a = [i, 0]; if i > 100; a = g; end; end
a[0] = 9
for i = 0..299999; t = zeros(2); t[1] = i; u = t; end
u[0] = 5
print g, t
%> 9 2 5 299999
% A store at a computed index makes a vector of scalars only where it stores one.
for i = 0..299999; v = [16777217, 1]; v[mod(i, 2)] = i > 100 ? 0.5 : 1; if i == 11; kept = v[0]; end; end
for i = 0..299999; w = [1, 2]; w[1..0] = 0.5; end
print kept, type(kept), type(w)
%> 16777217 int vec
