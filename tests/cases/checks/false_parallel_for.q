% A loop that is asserted to be parallel is checked like a kernel.
%flags --check
%exit 1
x = ones(10)
{!parallel for}
for i = 1..9
    x[i] = x[i] + x[i-1]
end
%? FILE:7:.*race on `x\[1\]`
