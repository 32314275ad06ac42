disp('50% done')
%| script.q:1:6: error: a string goes between double quotes
%|   disp('50% done')
%|        ^
%|   fix: write "50% done"
