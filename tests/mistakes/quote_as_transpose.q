a = eye(2)
b = a' * a
%| script.q:2:6: error: `'` does not transpose
%|   b = a' * a
%|        ^
%|   fix: write `transpose(x)`, or `conj(transpose(x))` if x is complex
