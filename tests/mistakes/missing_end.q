function y = f(x)
    for i = 0..3
        if x > i
            y = i
    end
end
%| script.q:3:9: error: this `if` has no `end`
%|           if x > i
%|           ^
%|   fix: add `end` where the block stops
%| script.q:5:5: note: by its indentation, this `end` belongs to an outer block
%|       end
%|       ^
