% The overload that needs the least conversion is called, and a program's function hides the library's.
function y = f(x : int); y = "int"; end
function y = f(x : scalar); y = "scalar"; end
function y = f(x : vec); y = "vec"; end
function y = f(x : cube); y = "cube"; end
function y = f(x : cube[uint8]); y = "bytes"; end
function y = f(x : string); y = "string"; end
function y = f(x); y = "other"; end
print f(1), f(1.0), f([1, 2]), f(zeros(2, 2, 2)), f(cube[uint8](1, 1, 3)), f("s"), f(f), f(1i)
%> int scalar vec cube bytes string other other
function y = abs(x); y = "mine"; end
function y = sum(x); y = "mine"; end
print abs(-1), sum([1, 2] * 2), mean([1, 3])
%> mine mine 2
function y = count(first, ...rest); y = numel(rest); end
print count(1), count(1, "a", [2, 3])
%> 0 2
apply = (g, x) -> g(x)
print apply(sqrt, 9), apply(max, [1, 5, 2]), apply(numel, [1, 2])
%> 3 5 2
