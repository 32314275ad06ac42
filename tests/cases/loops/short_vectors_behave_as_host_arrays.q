% A compiled loop keeps short vectors in registers, but they follow the rules of the host's arrays.
%flags --disable-pass loop-costs
u = uint8([0, 255, 7]); n = int([9, -5]); f = [0.25, 1, 4]
for i = 0..3; t = u[0..2]; t += 100; a = t * 1; t = u[0..2]; t *= 0.5; end
print a, t
%> 100 255 107 0 128 4
for i = 0..3; a = copy(u[0..2]); a[0] = 300; t = transpose(n[0..1]); t[0, 0] = 1.5; end
print a, t
%> 255 255 7 1 -5
for i = 0..3; t = i > 1 ? u[0..1] : [1, 2]; t[0] = 300; end
print t
%> 255 255
for i = 0..3; t = 0..99; t[0] = 0.5; s = t[0]; end
print s
%> 0.5
% An element that is selected twice is updated once.
y = zeros(3)
for i = 0..3; y[[0, 0, 1]] += 1; end
print y
%> 4 4 0
for i = 0..3; for k = uint32(2)..-1..0; s += k; end; end
print s
%> 12.5
% An array keeps its type unless some iteration stores a wider value, and a mask stays a mask.
v = [16777217, 0]; mask = f > 0.5
for i = 0..99; if i < 0; v[1] = 0.5; end; end
for i = 0..99; mask[mod(i, 2)] = 0; end
print v, f[mask]
%> 16777217 0 4
try; for i = 0..3; s = sum(zeros(f[2] / 3)); end; catch; print "refused"; end
try; for i = 0..3; t = f[0..1]; t += ones(2, 2); end; catch; print "refused"; end
try; for i = 0..3; s = size(f, i - 1); end; catch; print "refused"; end
%> refused refused refused
