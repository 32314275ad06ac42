% A sum of vectors that has had no term is still the number 0, which has no item 2. The loop stops just there.
n = 40000
x = ones(n, 3)
x[30000, 0] = 0
y = zeros(n)
try
    for i = 0..n-1
        total = 0
        if x[i, 0] > 0; total += x[i, :]; end
        y[i] = total[2]
    end
catch message
    print i, sum(y)
end
%> 30000 30000
% Item 0 of a number is the number.
for i = 0..n-1
    total = 0
    if x[i, 0] > 0; total += x[i, :]; end
    y[i] = y[i] + total[0] + numel(total)
end
print y[29999..30001]
%> 5 1 4
