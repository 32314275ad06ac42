% Endless recursion is an error that gives the limit, with a short call stack.
%exit 1
function y = ping(n); y = pong(n + 1); end
function y = pong(n); y = ping(n + 1); end
print ping(0)
%? error: the recursion is too deep: the limit is 20000
%?! (?s)(note.*){9}
