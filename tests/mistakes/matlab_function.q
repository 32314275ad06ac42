print length([1, 2])
%| script.q:1:7: error: `length` is not defined
%|   print length([1, 2])
%|         ^
%|   fix: write `numel(x)`, or `size(x, d)` along dimension d
