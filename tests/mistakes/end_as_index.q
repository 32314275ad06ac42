x = ones(3)
print x[end]
%| script.q:2:9: error: `end` is not an index
%|   print x[end]
%|           ^
%|   fix: a vector's last element is `v[numel(v)-1]`, and a matrix's last row is `x[size(x,0)-1, :]`
