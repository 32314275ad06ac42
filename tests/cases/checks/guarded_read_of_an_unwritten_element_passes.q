% A read that a guard or an empty loop prevents is not reported, though its index is the same in every trip.
%flags --check
function [] = __kernel__ total(x:vec, n:int, y:vec, pos:int)
    for k = 0..pos
        if k > n; y[pos] += x[0]; end
    end
    for k = n..pos
        y[pos] += x[1]
    end
end
y = ones(3)
parallel_do(3, uninit(2), 100, y, total)
print y
%> 1 1 1
