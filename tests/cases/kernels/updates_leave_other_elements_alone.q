% Threads may update copies of a small array, and merging those must keep a NaN or a -0 that no position touched.
low = [nan, 5.0, nan]
high = [nan, 5.0, nan]
total = [-0.0, 0.0]
function [] = __kernel__ update(pos:int)
    low[1 + mod(pos, 2)] __= pos
    high[1 + mod(pos, 2)] ^^= pos
    total[1] += 1
end
parallel_do(1000000, update)
print low
%> nan 0 1
print high
%> nan 999998 999999
print 1 / total[0], total[1]
%> -inf 1000000
