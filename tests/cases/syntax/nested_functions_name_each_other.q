% Nested functions recurse, overload, and can be named above their definition.
function [] = main()
    print early(2)
    %> 3
    function y = early(x); y = x + 1; end
    function y = is_even(n); y = n == 0 ? 1 : is_odd(n - 1); end
    function y = is_odd(n); y = n == 0 ? 0 : is_even(n - 1); end
    function y = area(w, h); y = w * h; end
    function y = area(w); y = area(w, w); end
    function y = factorial(n); y = n < 2 ? 1 : n * factorial(n - 1); end
    print is_even(6), is_odd(6), area(3), area(2, 5), factorial(5)
    %> 1 0 9 10 120
end
