% Without --check, a {!parallel for} that is plainly false draws a warning when the loop runs in parallel.
%devices !reference
n = 2000000
x = zeros(n); y = zeros(n)
order = int(n - 1..-1..0)
{!parallel for}
for i = 0..n-1
    y[order[i]] = x[i]
end
{!parallel for}
for i = 1..n-1
    x[i] = x[i-1] + 1
end
%? FILE:12:\d+: warning: race on `x
%?! FILE:8:
