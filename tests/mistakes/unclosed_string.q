folder = "C:\data\"
%| script.q:1:10: error: this string has no closing quote
%|   folder = "C:\data\"
%|            ^
%|   fix: `\"` is a quote inside a string; write `\\` for a backslash before the closing one
