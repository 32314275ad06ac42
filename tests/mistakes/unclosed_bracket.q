y = max(abs(-2), 1
print y
%| script.q:1:8: error: this `(` is never closed
%|   y = max(abs(-2), 1
%|          ^
%|   fix: add `)`
