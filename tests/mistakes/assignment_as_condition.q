x = 1
if x = 1
    print x
end
%| script.q:2:6: error: `=` assigns, and a condition compares
%|   if x = 1
%|        ^
%|   fix: write `==`
