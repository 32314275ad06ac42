% The warning is given in kernels too.
y = zeros(2)
parallel_do(2, __kernel__ (pos : int) -> y[pos] = sum([1, 2] + transpose([10, pos])))
print y
%> 13 14
%? FILE:3:\d+: warning: this vec meets a column
