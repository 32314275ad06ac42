for i = 0..3
    print i
endif
%| script.q:3:1: error: `endif` cannot close `for`
%|   endif
%|   ^
%|   fix: write `endfor` or `end`
%| script.q:1:1: note: the block starts here
%|   for i = 0..3
%|   ^
