% A nested function is a method too: on the host, in a loop and in a kernel.
type pair : class
    a : int
    b : int
end
function [] = main()
    weight = 10
    print pair(1, 2).blend()
    function y = __device__ blend(self : pair)
        y = self.a * weight + self.b
    end
    y = zeros(200000)
    for i = 0..numel(y)-1
        y[i] = pair(1, i).blend()
    end
    parallel_do(2, y, __kernel__ (y : vec, pos : int) -> y[pos] += pair(pos, 0).blend())
    print y[0..2], y[199999]
end
%> 12  10 21 12 200009
