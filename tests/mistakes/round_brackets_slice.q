m = eye(3)
print m(:, 1)
%| script.q:2:8: error: an array is indexed with square brackets
%|   print m(:, 1)
%|          ^
%|   fix: write `x[:, 0]`; indices count from 0
