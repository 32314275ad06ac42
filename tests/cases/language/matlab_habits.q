% A function's name as a statement calls it, also in a loop that is worth compiling.
count = [0]
function [] = bump(); count[0] += 1; end
bump
alias = bump
alias
for i = 1..300000
    bump
end
print count
%> 300001

% Conversions take the elements of arrays when that makes the numbers agree.
printf("%s %d x %d, 100%%", "size", size(zeros(4, 6)))
%> size 4 x 6 100

print size(reshape(0..23, 2, [], 3)), reshape(0..3, [], 2)[1, 0]
%> 2 4 3 2
try; reshape(0..23, 5, []); catch; print "refused"; end
%> refused
