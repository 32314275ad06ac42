# blur the image (twice
x = 1
%| script.q:1:1: error: `#` does not start a comment
%|   # blur the image (twice
%|   ^
%|   fix: comments start with `%`
