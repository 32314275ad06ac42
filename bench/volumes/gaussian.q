% A Gaussian of sigma 2 along all three dimensions.
import "_report.q"

function [] = main(folder)
    x = input(folder, 0)
    report(folder, () -> gaussian_filter(x, [2, 2, 2]))
end
