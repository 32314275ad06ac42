m = [1, 2; 3, 4]
%| script.q:1:10: error: `;` does not separate the rows of a matrix
%|   m = [1, 2; 3, 4]
%|            ^
%|   fix: write `[[1, 2], [3, 4]]`
