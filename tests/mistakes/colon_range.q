n = 3
for i = 1:n
    print i
end
%| script.q:2:10: error: a range is written with `..`, not `:`
%|   for i = 1:n
%|            ^
%|   fix: write `first..last` or `first..step..last`; indices count from 0, so MATLAB's `1:n` is often `0..n-1`
