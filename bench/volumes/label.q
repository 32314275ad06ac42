% The fully connected components of a mask.
import "_report.q"

function [] = main(folder)
    mask = input(folder, 0)
    report(folder, () -> bwlabel(mask))
end
