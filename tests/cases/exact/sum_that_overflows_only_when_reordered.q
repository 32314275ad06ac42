% In order, every partial sum is 0 or one item.
n = 1000001
x = double(ones(n)) * double(2) ^ 1023
x[1..2..n-1] *= -1
s = double(0)
for i = 0..n-1
    s += x[i]
end
print s / x[0], sum(x) / x[0]
%> 1 1
