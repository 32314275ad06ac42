% A method called `size` or `max` leaves the library's function to other arguments.
type queue : mutable class
    items : vec3
    n : int
end
function n = size(self : queue)
    n = self.n
end
function y = __device__ max(self : queue)
    y = max(max(self.items), 0)
end
q = queue([4, 9, 2], 2)
print q.size(), size(q), size(zeros(5, 7)), q.max(), max(3, 4)
%> 2 2 5 7 9 4
y = zeros(2)
parallel_do(2, y, q, __kernel__ (y : vec, q : queue, pos : int) -> y[pos] = max(q) + max(pos, 0.5) + size(y, 1))
print y
%> 11.5 12
