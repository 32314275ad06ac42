x = zeros(3)
x(1) = 5
%| script.q:2:1: error: an element is assigned with square brackets
%|   x(1) = 5
%|   ^
%|   fix: write `x[...]`; indices count from 0
