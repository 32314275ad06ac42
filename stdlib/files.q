% Files

%% imread(path[, type][, "pages"])
%% imwrite(path, x[, type])
%% imwrite(path, x, [low, high])
% `imread` gives a mat for a grey file and a cube otherwise, with the file's own values as `scalar` or as the named
% element type; with `"pages"`, a cell of all pages. `imwrite` picks PNG, JPEG, TIFF, BMP or PNM by the extension,
% and stores 8 bits, rounded and saturated, unless the type is `"uint16"` or `"single"`. Without a type it
% warns of an integer above 255 or a `scalar` above 511, and of a picture whose values lie in or near 0..1. `imread` warns
% when it leaves pages out, or applies an ImageJ file's colour table or inversion; `volread` does neither.
% With `[low, high]`, `imwrite` stores `low` as 0 and `high` as 255.
%
%     > imwrite("ramp.png", [[0, 99.7, 300]])
%     > print imread("ramp.png")
%     [[0,100,255]]
function y = _stretched_to_bytes(x, range)
    if numel(range) != 2 || !all(isfinite(range)) || min(range) == max(range)
        error("the range of `imwrite` is `[low, high]` with two different finite numbers, not %s", range)
    end
    [low, high] = range + 0.0
    y = 255 * ((x - low) / (high - low))
end

%% csvread(path[, skipped_lines[, skipped_columns]][, mark])
%% csvwrite(path, x)
% Reads and writes a matrix as a table. The separator and a header are recognised. Where a comma could mean either,
% `mark` says `"decimal point"` or `"decimal comma"`.
%
%     > csvwrite("table.csv", [[1.5, 2], [3, 4]])
%     > print csvread("table.csv")[0, :]
%     [1.5,2]

%% readtable(path[, skipped_lines][, mark])
%% writetable(path, t)
% Reads and writes a CSV file with a header. A table is an object whose fields are its columns, in order: a
% `vec[double]`, or a cell of strings where a column has text. Titles, the separator and the decimal mark are
% recognised. With `skipped_lines` the header is the next line, and `mark` is as in `csvread`. Text that a spreadsheet
% would run or convert, such as `=1+1` or `007`, is written behind an apostrophe, which `readtable` takes off.
%
%     > t = object(); t.well = `"A1", "007"'; t["mean value"] = [2.5, 4]
%     > writetable("wells.csv", t)
%     > t = readtable("wells.csv")
%     > print t.well, t["mean value"]
%     `"A1","007"' [2.5,4]

%% readtext(path)
%% writetext(path, text)
% Reads and writes a whole file as a string. `readtext` drops a byte order mark, turns UTF-16 into UTF-8 and gives
% `"\n"` for every kind of line end. `writetext` writes the string's bytes and adds nothing.
%
%     > writetext("note.txt", "one\ntwo")
%     > print strsplit(readtext("note.txt"), "\n")
%     `"one","two"'

%% readraw(path, type, sizes, offset = 0)
% An array of those sizes, slowest first, from the little-endian elements that start `offset` bytes into a file.
%
%     > writetext("bytes.raw", "#ABCD")
%     > print readraw("bytes.raw", "uint8", [1, 4], 1)
%     [[65,66,67,68]]

%% dir(pattern)
%% exist(path)
%% mkdir(path)
% `dir` gives a cell of the paths that match a pattern with `*`, `?`, `[a-z]` or `**` for any folders between, or of a
% folder's entries, in natural order. Names that start with a dot need one in the pattern. `exist` gives 1 for a file or
% folder, else 0. `mkdir` makes a folder and its parents, unless it is there.
%
%     > mkdir("run/day1"); writetext("run/a10.txt", ""); writetext("run/a2.txt", "")
%     > print dir("run/*.txt"), exist("run/day1")
%     `"run/a2.txt","run/a10.txt"' 1

%% load(path[, name])
%% save(path, x)
% `load` reads NumPy's `.npy` and `.npz`, MATLAB's `.mat`, and HDF5. It gives the file's only variable, an object of
% several, or the one that `name` picks, such as `"scan/data"`. What qc cannot hold is left out with a warning. `save`
% writes `.npy` or `.mat`.
%
%     > save("x.npy", [1.5, 2])
%     > print load("x.npy")
%     [1.5,2]
