x = ones(3)
print x[end]
%| script.q:2:9: error: `end` is not an index
%|   print x[end]
%|           ^
%|   fix: the last element is `x[numel(x)-1]`, or at `size(x,d)-1` along dimension d
