mask = [1 -1]
%| script.q:1:11: error: the items of a vector need commas between them
%|   mask = [1 -1]
%|             ^
%|   fix: write `[a, -b]` for two items, or `[a - b]` for one
