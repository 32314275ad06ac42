% A slice is a copy, so an assignment to an element of one is refused rather than lost.
%exit 1
m = zeros(2, 2)
m[0, :][1] = 5
%? FILE:4:\d+: error: a slice is a copy
