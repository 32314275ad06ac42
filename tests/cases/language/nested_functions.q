% Nested functions recurse, overload and may be called above their definition.
function [] = main()
    base = 10
    print below(1)
    function y = below(x); y = x + base; end
    function y = factorial(n); y = n < 2 ? 1 : n * factorial(n - 1); end
    function y = even(n); y = n == 0 ? 1 : odd(n - 1); end
    function y = odd(n); y = n == 0 ? 0 : even(n - 1); end
    function y = area(side); y = side * side; end
    function y = area(w, h); y = w * h + area(0); end
    print factorial(5), even(6), even(3), area(3), area(3, 4)
    noisy = x -> (print x; x + 1)
    print noisy(1)
    print scaled(2)
end
gain = 1
function y = scaled(x); y = gain * x; end
print scaled(2)
gain = 5
%> 2 11 120 1 0 9 12 1 2 10
