n = 0
n++
print n
%| script.q:2:2: error: there is no `++` operator
%|   n++
%|    ^
%|   fix: write `+= 1`
