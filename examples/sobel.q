% Sobel edges, written as plain loops. `qc --explain` shows that they run in parallel.
%   qc examples/sobel.q [IMAGE [OUTPUT]]
import "_picture.q"

function edges = sobel(x:mat'clamped)
    [rows, columns] = size(x)
    edges = uninit(rows, columns)
    for i = 0..rows-1
        for j = 0..columns-1
            down = x[i + 1, j - 1] + 2 * x[i + 1, j] + x[i + 1, j + 1] -
                   x[i - 1, j - 1] - 2 * x[i - 1, j] - x[i - 1, j + 1]
            right = x[i - 1, j + 1] + 2 * x[i, j + 1] + x[i + 1, j + 1] -
                    x[i - 1, j - 1] - 2 * x[i, j - 1] - x[i + 1, j - 1]
            edges[i, j] = sqrt(down^2 + right^2)
        end
    end
end

function [] = main(input = "", output = "")
    deliver(sobel(grey_picture(input)) / 2, output)
end
