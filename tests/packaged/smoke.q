% Uses the libraries that a package carries. It writes into the working folder.
%   qc smoke.q FOLDER_OF_THIS_FILE

function [] = __kernel__ blur(x:mat'mirror, y:mat, pos:ivec2)
    total = 0.0
    for k = -5..5
        for l = -5..5
            total += x[pos + [k, l]]
        end
    end
    y[pos] = total / 121
end

function [] = filter(x)
    y = uninit(size(x))
    parallel_do(size(x), x, y, blur)
    assert_close(y[20, 30], mean(x[15..25, 25..35]), 1e-4)
end

function [] = numbers(x)
    assert_close(real(fft2(x)[0, 0]), sum(x), 0, 1e-4)
    assert_close(real(ifft2(fft2(x))), x, 1e-4)
    assert_close(real(ifft2(fft2(double(x)))), double(x), 1e-9)
    [u, s, v] = svd(x)
    assert_close(u * s * transpose(v), x, 1e-3)
    sorted = sort(rand(100000))
    assert(min(sorted[1..99999] - sorted[0..99998]) >= 0)
end

function [] = files(x, samples)
    save("a.mat", x)
    assert_close(load("a.mat"), x, 0)
    ramp = [[0, 1, 2], [3, 4, 5]]
    for name = `"ramp.h5", "ramp.npz"'
        assert_close(load(fullfile(samples, name)), ramp, 0)
    end
    assert_close(reshape(volread(fullfile(samples, "ramp.dcm")), [2, 3]), ramp, 0)
    picture = floor(255 * x)
    for name = `"a.png", "a.tif"'
        imwrite(name, picture)
        assert_close(imread(name), picture, 0)
    end
    volume = rand(3, 4, 5)
    volwrite("a.nii.gz", volume)
    assert_close(volread("a.nii.gz"), volume, 0)
end

function y = titled(text, path)
    plot(sin(linspace(0, 6, 100)))
    title(text)
    savefig(path)
    y = imread(path)
end

function [] = plots()
    titled("A sine, σ = 2 µm", "plot.png")
    % Boxes for missing glyphs all have one width, but a W has far more ink than a full stop.
    blank = sum(titled(".", "a.png"))
    wide = blank - sum(titled("WWWWWWWW", "a.png"))
    narrow = blank - sum(titled("........", "a.png"))
    assert(narrow > 0 && wide > 5 * narrow, "the title is not drawn with a font")
end

function [] = main(samples)
    x = rand(256, 256)
    filter(x)
    numbers(x)
    files(x, samples)
    plots()
    print "all is well"
end
