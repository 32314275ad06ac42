% A name that a function assigns only on some paths starts with the value outside.
t = 5
label = "not a number"
function y = sometimes(flag)
    if flag; t = 1; end
    y = t
end
function y = after_a_loop(n)
    for t = 1..n; end
    y = t
end
function y = after_a_break()
    repeat
        if true; break; end
        t = 0
    until true
    y = t
end
print sometimes(1), sometimes(0), after_a_loop(2), after_a_loop(0), after_a_break(), t
%> 1 5 2 5 5 5
% The kernel's `label` is its own, so the string is not captured.
function [s : int] = __kernel__ count(pos : int)
    label = pos
    s += label
end
print parallel_do(4, count)
%> 6
