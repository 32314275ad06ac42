f = @(x) x + 1
%| script.q:1:5: error: there are no `@` function handles
%|   f = @(x) x + 1
%|       ^
%|   fix: write `x -> x + 1`, or a function's name alone
