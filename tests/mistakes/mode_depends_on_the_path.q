v = ones(3)
if v[0] > 0
    x : 'mirror = v
else
    x = v
end
print x[-1]
%| script.q:7:7: error: the boundary mode of `x` here depends on the path taken
%|   print x[-1]
%|         ^
%|   fix: give each mode a variable of its own, and index it where it is declared
%| script.q:3:5: note: `x` is `'mirror` from here
%|       x : 'mirror = v
%|       ^
%| script.q:5:5: note: and has another mode, or none, from here
%|       x = v
%|       ^
