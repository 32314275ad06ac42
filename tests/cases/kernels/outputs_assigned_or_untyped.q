% An assigned output takes what a position left in it, or 0; an untyped one takes the type of its updates.
function [at:int, pair:vec2, never:scalar] = __kernel__ search(x:vec, pos:int)
    if x[pos] == 7
        at = 1000
        at = -pos
        pair[1] = 0.5
    end
    if x[pos] < 0
        never = 1
    end
end
function [s, v] = __kernel__ totals(x:vec, pos:int)
    s += x[pos] / 4
    v += [1, pos]
end
x = ones(100)
x[41] = 7
[at, pair, never] = parallel_do(100, x, search)
print at, pair, never
%> -41 0 0.5 0
[s, v] = parallel_do(100, x, totals)
print s, v
%> 26.5 100 4950
