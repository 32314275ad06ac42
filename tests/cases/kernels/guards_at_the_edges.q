% Comparisons of pos with 0 and with a size keep their meaning in the interior and at each edge.
function [n:int] = __kernel__ classify(x:mat, pos:ivec2)
    if pos[0] == 0 || pos[1] < 3
        n += 1
    elseif pos[1] >= size(x,1) - 2 || size(x,0) - 1 <= pos[0]
        n += 1000
    elseif pos[1] != 3 && pos[0] > 1
        n += 1000000
    end
end
% 100 + 3*9 at the top and left; 2*9 + 95 at the right and bottom; 7 rows of 94 inside.
print parallel_do([10, 100], zeros(10, 100), classify)
%> 658113127
