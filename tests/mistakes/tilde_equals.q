x = 1
if x ~= 0
    print x
end
%| script.q:2:6: error: `~=` is not a comparison: it updates a variable by exclusive or
%|   if x ~= 0
%|        ^
%|   fix: write `!=`
