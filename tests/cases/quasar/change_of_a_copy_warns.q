% An element and a kernel's local are copied for a call, so what the call changes is lost.
type counter : mutable class
    n : int
end
function y = __device__ next(self : counter)
    self.n += 1
    y = self.n
end
function self = __device__ bumped(self : counter)
    self.n += 1
end
p = vec[counter](2)
p[0] = p[0].bumped()
print next(p[1]), next(counter(4)), p.n
%> 1 5 1 0
%? FILE:14:7: warning: `next` changes a copy
parallel_do(2, p, __kernel__ (p : vec[counter], pos : int) -> (c = p[pos]; c = c.bumped(); p[pos].n = c.next()))
print p.n
%> 3 2
%? FILE:17:\d+: warning: `next` changes a copy
%?! `bumped` changes|FILE:14:19
