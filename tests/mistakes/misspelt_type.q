function y = f(x : scaler)
    y = x
end
%| script.q:1:20: error: `scaler` is not a type
%|   function y = f(x : scaler)
%|                      ^
%|   fix: did you mean `scalar`?
