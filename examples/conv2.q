% A 3x3 convolution, equal to MATLAB's conv2(x, mask, "same"). The kernel has no test for the border, because a
% kernel reads zeros outside an array.
%   qc examples/conv2.q [IMAGE [OUTPUT]]
import "_picture.q"

function [] = __kernel__ convolve(x:mat, mask:mat, y:mat, pos:ivec2)
    total = 0.0
    for dy = -1..1
        for dx = -1..1
            % The minus signs flip the mask.
            total += mask[1 - dy, 1 - dx] * x[pos + [dy, dx]]
        end
    end
    y[pos] = total
end

function y = convolve3x3(x, mask)
    y = uninit(size(x))
    parallel_do(size(x), x, mask, y, convolve)
end

function [] = main(input = "", output = "")
    x = grey_picture(input)
    emboss = [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]
    y = convolve3x3(x, emboss)
    print "largest difference from conv2:", max(abs(y - conv2(x, emboss, "same")))
    deliver(y, output)
end
