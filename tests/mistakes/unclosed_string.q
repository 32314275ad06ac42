folder = "data
%| script.q:1:10: error: this string has no closing quote
%|   folder = "data
%|            ^
%|   fix: add `"` before the end of the line
