x : vec'miror = ones(3)
%| script.q:1:9: error: `'miror` is not a modifier
%|   x : vec'miror = ones(3)
%|           ^
%|   fix: did you mean `'mirror`?
