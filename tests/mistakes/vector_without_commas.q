x = [1 2 3]
%| script.q:1:8: error: the items of a vector need commas between them
%|   x = [1 2 3]
%|          ^
%|   fix: write `[1, 2, 3]`
