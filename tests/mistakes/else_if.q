x = 1
if x < 0
    print "less"
else if x > 0
    print "more"
end
%| script.q:4:6: error: this `if` has no `end`
%|   else if x > 0
%|        ^
%|   fix: write `elseif` as one word: `else if` opens another block
