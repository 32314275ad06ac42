% A run-time error lists the calls that led to it, and an index equal to the size gets its fix.
%exit 1
function y = inner(x)
    y = x[numel(x)]
end
function y = outer(x)
    y = inner(x)
end
print outer(ones(3))
%? (?s)FILE:4:\d+: error: index \[3\].*count from 0.*FILE:7:\d+: note: in `inner`.*FILE:9:\d+: note: in `outer`
