% For each file, prints width:height and draws its red, green and blue histograms in hist_NAME beside it.
%   qc examples/histogram.q a.bmp b.bmp ...

% An update of an array element is atomic, so the pixels need not take turns.
function [] = __kernel__ count(image:cube[uint8], counts:mat[int], pos:ivec2)
    is_grey = size(image, 2) < 3
    for c = 0..2
        counts[c, image[pos[0], pos[1], is_grey ? 0 : c]] += 1
    end
end

% A bar is floor(256 * count / largest) high. Comparing products keeps that exact.
function [] = __kernel__ draw_bars(counts:mat[int], largest:int, chart:cube[uint8], pos:ivec3)
    height = 256 - pos[0]
    chart[pos] = int64(height) * largest <= int64(256) * counts[pos[2], pos[1]] ? 255 : 0
end

function [] = write_histogram(path)
    image = imread(path, "uint8")
    printf("%d:%d", size(image, 1), size(image, 0))

    counts = mat[int](3, 256)
    parallel_do(size(image, 0..1), image, counts, count)
    chart = cube[uint8](256, 256, 3)
    parallel_do(size(chart), counts, max(counts), chart, draw_bars)

    [folder, name, extension] = fileparts(path)
    is_bmp = extension == ".bmp" || extension == ".BMP"
    imwrite(fullfile(folder, "hist_" + name + extension + (is_bmp ? "" : ".bmp")), chart)
end

function [] = main(...files)
    if isempty(files)
        error("name at least one image file")
    end
    status = 0
    for k = 0..numel(files)-1
        try
            write_histogram(files[k])
        catch message
            warning(message)
            status = 1
        end
    end
    exit(status)
end
