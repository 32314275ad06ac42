x = ones(3)
for i = 1..3
    print x[i]
end
%| script.q:3:11: error: index [3] is outside `x`, whose size is [3]
%|       print x[i]
%|             ^
%|   fix: indices count from 0, so the last of 3 is 2
