x = [10, 20, 30]
print x(1)
%| script.q:2:7: error: `x` is an ivec of size [1,3], not a function
%|   print x(1)
%|         ^
%|   fix: index with square brackets, counting from 0: the first element is `x[0]`
