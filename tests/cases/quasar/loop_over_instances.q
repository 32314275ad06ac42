% A loop gets a copy of each element, as the array was when it began.
type ball : mutable class
    mass : int
    at : ivec2
end
p = vec[ball](300000)
p.mass = mod(0..299999, 3)
p.at = [1, 2]
total = 0
for q = p
    q.mass += 1
    total += q.mass * q.at[1]
    p[299999].mass = 50
end
print total, sum(p.mass), q.mass
%> 1200000 300048 3
function [] = __kernel__ weigh(y : ivec, balls : vec[ball], pos : int)
    for b = balls
        y[pos] += b.mass * b.at[pos]
    end
end
y = vec[int](2)
parallel_do(2, y, p[0..5], weigh)
print y
%> 6 12
