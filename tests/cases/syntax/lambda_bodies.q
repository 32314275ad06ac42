% A lambda's body is an expression, an assignment, a print, or statements in brackets.
v = zeros(2)
set = (i, x) -> v[i] = x
set(1, 5)
say = x -> print "got", x
say(v)
%> got 0 5
scaled = x -> (x + 1) * 2
add = a -> b -> a + b
print scaled(1), add(3)(4), (() -> 9)()
%> 4 7 9
sign_of = x -> (
    s = 0
    if x > 0
        s = 1
    elseif x < 0; s = -1; end
    [a, b] = [s, 10]
    a
        * b
)
print sign_of(-3)
%> -10
apply = (f, x) -> f(x)
apply(x -> print(x), 6)
%> 6
readers = `(x : vec'circular) -> x[-1]'
print readers[0](v)
%> 5
