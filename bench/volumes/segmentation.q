% From a noisy volume of touching balls to the size, place and brightness of each.
import "_report.q"

function measures = segment(image)
    smooth = gaussian_filter(image, [2, 2, 2])
    mask = imfill(smooth > graythresh(smooth))
    depth = bwdist(!mask)
    markers = bwlabel(depth == imdilate(depth, ones(9, 9, 9)) && depth > 3)
    t = regionprops(watershed(-depth, markers, mask), image)
    measures = vertcat(t.area, t.centroid0, t.centroid1, t.centroid2, t.mean)
end

function [] = main(folder)
    image = input(folder, 0)
    report(folder, () -> segment(image))
end
