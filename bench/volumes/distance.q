% The Euclidean distance to a mask.
import "_report.q"

function [] = main(folder)
    mask = input(folder, 0)
    report(folder, () -> bwdist(mask))
end
