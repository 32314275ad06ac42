% From a noisy volume of touching balls to the size, place and brightness of each.
import "_report.q"

function measures = segment(image)
    smooth = gaussian_filter(image, [2, 2, 2])
    mask = imfill(smooth > graythresh(smooth))
    depth = bwdist(!mask)
    markers = bwlabel(depth == imdilate(depth, ones(9, 9, 9)) && depth > 3)
    % Markers of equal height may flood in any order, so these are set apart for the sake of the comparison.
    t = regionprops(watershed(-depth - 100 * markers, markers, mask), image)
    measures = vertcat(t.area, t.centroid0, t.centroid1, t.centroid2, t.mean)
end

function [] = main(folder)
    image = input(folder, 0)
    report(folder, () -> segment(image))
end
