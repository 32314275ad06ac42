% The end of a range counts when reached within rounding, and an empty range leaves its variable alone.
levels = 0..1/255..1
print numel(levels), levels[255], numel(0..0.1..0.3), numel(0..0.4..1), numel(1..-0.25..0)
%> 256 1.0 4 3 5
i = 7
for i = 1..0; end
for k = 2147483646..2147483647; end
print i, k, type(k)
%> 7 2147483647 int
v = 0..3
v /= 2
table = [10, 20, 30]
print v, table[0..0.5..2], table[[[0, 2], [1, 1]]], size(table[[[0, 2], [1, 1]]])
%> 0 0.5 1 1.5 10 10 20 20 30 10 30 20 20 2 2
