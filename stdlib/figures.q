% Figures

%% imshow(x[, range])
% Shows an image in the terminal, or without one writes `<script>-figure-<n>.png`. It never blocks. The range is
% 0..255, or 0..1 when no value is above 1.01; `[low, high]` sets it, and `[]` takes that of the values. It warns
% when a few values just above 1 turn the picture black.
%
%     > imshow(eye(16), [])

%% imagesc(x[, range])
%% imagesc(columns, rows, x[, range])
%% clim(range)
% `imagesc` shows a matrix in colour, with axes, from its least value to its greatest. `columns` and `rows` are the
% coordinates of the first and last pixel. `clim` changes the range of the current picture to `[low, high]`, or with
% `[]` to that of its values.
%
%     > imagesc([-1, 1], [0, 50], randn(20, 30)); clim([-3, 3])

%% colormap(map)
%% map = colormap(name[, count])
%% colorbar([label or "off"])
% `colormap` colours the current picture, if that has one channel, and those of `imagesc` until the next `figure()`.
% A map is a mat with red, green and blue in 0..1 in each row, or one of the names `"viridis"`, `"magma"`,
% `"inferno"`, `"plasma"`, `"gray"`, `"hot"`, `"coolwarm"`, `"turbo"`, `"jet"` and `"hsv"`. When its result is used,
% it gives that mat, of 256 rows by default, and changes nothing. `colorbar` draws the scale beside the picture.
%
%     > imshow(rand(8, 8)); colormap("magma"); colorbar("height (mm)")
%     > print colormap("gray", 2)[1, :]
%     [1,1,1]

%% labeloverlay(image, labels[, "Transparency", t][, "Colormap", map])
%% label2rgb(labels[, map[, background[, "shuffle"]]])
% RGB images of `uint8` with a colour for each label. Where the label is 0, `labeloverlay` shows the image, and
% `label2rgb` the background: white, or a colour such as `"k"` or `[0, 0, 0]`. The transparency is 0.5 by default, and
% 0 hides the image. The labels spread over a named map, or take the rows of a mat in turn. Without a map, labels that
% follow each other get very different colours.
%
%     > print labeloverlay([[100, 100]], [[0, 1]], "Colormap", [1, 0, 0])[0, 1, :]
%     [178,50,50]
%     > print label2rgb([[0, 1]])[0, 0, :]
%     [255,255,255]

%% plot([x, ]y[, style]...)
%% hold(["on" or "off"])
%% title(text)
%% xlabel(text)
%% ylabel(text)
%% legend(names...)
% Draws curves, with MATLAB's styles such as `"r--"`, and labels them or a picture. While `hold` is on, curves add to
% the same plot. `hold` gives 0, since no window is open.
%
%     > t = linspace(0, 6)
%     > plot(t, sin(t)); hold("on"); plot(t, cos(t), "r--")
%     > title("Waves"); xlabel("t"); ylabel("height"); legend("sin", "cos")

%% semilogx([x, ]y[, style]...)
%% semilogy([x, ]y[, style]...)
%% loglog([x, ]y[, style]...)
% As `plot`, with a logarithmic x axis, y axis or both. Points at or below 0 on such an axis leave a gap, with a warning.
%
%     > n = 1..100
%     > semilogx(n, log(n)); semilogy(n, exp(-n / 10)); loglog(n, n .^ 2)

%% xlim([low, high])
%% ylim([low, high])
% The range of an axis of curves. An end that is `-inf` or `inf` follows the data.
%
%     > plot([3, 4, 90]); xlim([0, 1]); ylim([0, inf])

%% subplot(rows, columns, k)
%% sgtitle(text)
% `subplot` divides the figure into panels, and chooses the one that is drawn and labelled next. As in MATLAB, `k`
% counts from 1, along the rows; a vector of them joins panels. `sgtitle` puts a title above all panels.
%
%     > subplot(1, 2, 1); imshow(eye(8)); title("Image")
%     > subplot(1, 2, 2); plot(eye(8)[3, :]); title("Row 3")
%     > sgtitle("A diagonal")

%% figure()
%% savefig(path)
% Starts a new figure, and writes the current one to a `.png` or `.svg` file.
%
%     > figure(); plot([1, 4, 9]); savefig("squares.png")

%% progress(step, steps)
% Draws a progress bar on stderr, if that is a terminal.
%
%     > for k = 0..9; progress(k, 10); end
