smoothed = ones(3)
print sum(smothed)
%| script.q:2:11: error: `smothed` is not defined
%|   print sum(smothed)
%|             ^
%|   fix: did you mean `smoothed`?
