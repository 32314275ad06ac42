% A kernel measures and adds up what the path left, as the host does.
function [] = __kernel__ measure(y : mat, pos : int)
    c = 6
    if pos > 0; c = [1, 2, 3]; end
    room = zeros(numel(c))
    y[pos, 0..2] = [sum(c) / numel(c), size(c, 1), sum(copy(c)) + room[0]]
end
y = zeros(2, 3)
parallel_do(2, y, measure)
print y
%> 6 1 6  2 3 6
% These overloads cannot share a kernel, so the wider type decides. A new name of the library's may be a variable.
function y = __device__ f(x : int); y = [1, 1, 1]; end
function y = __device__ f(x : scalar); y = [2, 2]; end
function [] = __kernel__ pick(y : mat, pos : int)
    s = 0
    for j = 0..pos+1; s += 0.5; if j > 0; y[pos, 1] = idiv; end; idiv = j + 7; end
    y[pos, 0] = f(s)[0]
end
parallel_do(2, y, pick)
print y[:, 0..1]
%> 2 7  2 8
