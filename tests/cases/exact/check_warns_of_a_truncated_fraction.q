% A kernel truncates a fraction that is given to an int. --check says so, once for the place.
%flags --check
function [] = __kernel__ halve(y : vec, pos : int)
    k : int = pos / 2
    whole : int = 2.0 * pos
    y[pos] = k + whole
end
y = zeros(4)
parallel_do(4, y, halve)
parallel_do(4, y, halve)
print y
%> 0 2 5 7
%? FILE:4:\d+: warning: `k` is declared as int, but gets the scalar 0.5
%?! (?s)warning:.*warning:
