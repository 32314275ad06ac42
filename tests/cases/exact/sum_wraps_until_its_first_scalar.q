% The first two terms are ints, and wrap. From the third on the sum is a scalar.
x = ones(500000)
s = 2147483647
for i = 0..numel(x)-1
    s += i == 0 ? 2147483647 : x[i]
end
print s
%> 499997
