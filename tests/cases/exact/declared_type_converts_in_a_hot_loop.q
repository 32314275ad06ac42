% A parameter declared `mat` reads a uint8 image as scalars, however long the loop. The array itself stays as it is.
function [s, t, u] = fifth_power(x : mat, n)
    y = zeros(n)
    for i = 0..n-1
        y[i] = x[0,0] * x[0,0] * x[0,0] * x[0,0] * x[0,0]
        t = x[0,1]
        u = sum(x)
    end
    s = y[n-1]
end
bytes = uint8(200 * ones(2, 2))
for n = [1, 500000]
    [s, t, u] = fifth_power(bytes, n)
    print s, type(t), type(u)
end
%> 320000000000 scalar int64 320000000000 scalar int64
