% Finds the bright cells in each image of a folder. Writes their measures to OUTPUT/cells.csv, and for each image a
% picture with their outlines, and shows a figure of the first. Without a folder, it draws three images in
% OUTPUT/drawn and works on those.
%   qc examples/segment.q [FOLDER [OUTPUT [SIGMA]]]

% A label for each cell, and 0 for the background. `sigma` is the size of the noise to smooth away, in pixels.
function labels = segment(image, sigma)
    smooth = gaussian_filter(image, sigma)
    mask = imfill(smooth > graythresh(smooth))
    depth = bwdist(!mask)

    % Each cell is a hill of `depth`. Cutting a pixel off every hill merges the bumps on it into one flat top.
    hills = imreconstruct(depth - 1, depth)
    tops = hills > imreconstruct(hills - 0.01, hills)
    labels = watershed(-depth, bwlabel(tops && mask), mask)
end

% The image in grey, with each cell outlined in a colour of its own.
function picture = overlay(image, labels)
    is_edge = imerode(labels, ones(3, 3)) != imdilate(labels, ones(3, 3))
    picture = labeloverlay(image, labels .* is_edge, "Transparency", 0)
end

function [] = show_steps(name, image, labels, cells)
    subplot(1, 3, 1)
    imagesc(image)
    colorbar("brightness")
    title("Image")
    subplot(1, 3, 2)
    imshow(labeloverlay(image, labels))
    title(sprintf("%d cells", numel(cells.label)))
    subplot(1, 3, 3)
    plot(cells.area, cells.mean, "o")
    xlabel("area (pixels)")
    ylabel("mean brightness")
    sgtitle(name)
end

% Adds the rows of `cells` to `table`, whose first column tells the file that each came from.
function [] = append(table, cells, file)
    table.file = lincell(table.file, repeated(file, numel(cells.label)))
    for column = fieldnames(cells)
        table[column] = isfield(table, column) ? horzcat(table[column], cells[column]) : cells[column]
    end
end

function items = repeated(item, count)
    items = cell(count)
    for k = 0..count-1
        items[k] = item
    end
end

% Twelve pairs of round cells with a dark spot, in noise. The more `crowding`, the more pairs touch.
function image = draw_cells(crowding)
    [x, y] = meshgrid(0..511, 0..383)
    image = 30 * ones(384, 512)
    for pair = 0..11
        angle = 2 * pi * rand()
        reach = pair < crowding ? 16 : 30
        for side = [-1, 1]
            centre = 64 + 128 * [idiv(pair, 4), mod(pair, 4)] + side * reach * [sin(angle), cos(angle)]
            distance = sqrt((y - centre[0]) .^ 2 + (x - centre[1]) .^ 2)
            image = max(image, (150 + 50 * rand()) * (distance < 18 + 4 * rand() && distance > 4))
        end
    end
    image += 15 * randn(size(image))
end

function [] = main(folder = "", output = "segmented", sigma:scalar = 2)
    mkdir(output)
    if folder == ""
        folder = fullfile(output, "drawn")
        mkdir(folder)
        for k = 1..3
            imwrite(fullfile(folder, sprintf("cells%d.png", k)), draw_cells(4 * k))
        end
    end

    table = object()
    table.file = cell(0)
    for path = dir(folder)
        [_, stem, extension] = fileparts(path)
        name = stem + extension
        try
            image = rgb2gray(imread(path))
        catch message
            warning("skipped: " + message)
            continue
        end
        labels = segment(image, sigma)
        imwrite(fullfile(output, name + ".overlay.png"), overlay(image, labels))
        cells = regionprops(labels, image)
        printf("%s: %d cells", name, numel(cells.label))
        if numel(table.file) == 0 && numel(cells.label) > 0
            show_steps(name, image, labels, cells)
        end
        append(table, cells, name)
    end
    if !isfield(table, "label")
        error("there is no image in %s", folder)
    end
    writetable(fullfile(output, "cells.csv"), table)
end
