x = 1
y = x ~= 0
%| script.q:2:7: error: `~=` is not a comparison: it updates a variable by exclusive or
%|   y = x ~= 0
%|         ^
%|   fix: write `!=`
