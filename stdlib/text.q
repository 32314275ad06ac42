% Text, cells and time

%% print(values...)
%% disp(values...)
% Writes the values on one line, a space between. A `scalar` has 7 significant digits, or all of them when it is
% whole. `print` needs no brackets.
%
%     > print "third:", 1/3
%     third: 0.3333333
%     > disp([1, 2])
%     [1,2]

%% printf(format, values...)
%% sprintf(format, values...)
% Writes, or gives as a string, the values in C's formats. Each conversion takes one value, which may be an
% array; or one element each, if there are as many conversions as elements. `%d` writes a fraction as `print` does,
% and `%s` takes any value. `printf` ends its line.
%
%     > printf("%s is %.2f", sprintf("frame%03d", 7), [0.5, 2])
%     frame007 is [0.50,2.00]
%     > printf("%d by %d", size(zeros(4, 6)))
%     4 by 6

%% num2str(x[, digits or format])
%% strcat(values...)
% A value as a string, and several joined. `+` joins strings too.
%
%     > print strcat("pi=", num2str(pi, 3))
%     pi=3.14

%% strsplit(s[, separator])
%% strjoin(c, separator = " ")
% Splits a string into a cell, and joins a cell of strings. Without a separator the parts are the words between white
% space; with one, empty parts are kept.
%
%     > print strsplit(" a  b"), strjoin(strsplit("a,,b", ","), "-")
%     `"a","b"' a--b

%% strtrim(s)
%% strrep(s, old, new)
% Without the white space at both ends; and with `new` for each `old`. Both also take a cell of strings.
%
%     > print strrep(strtrim(" cell.tif\n"), ".tif", ".png")
%     cell.png

%% strfind(s, part)
% Each index at which `part` starts, in bytes from 0. Matches may overlap.
%
%     > print strfind("banana", "ana")
%     [1,3]

%% str2double(s)
% The real number that a string spells, as a double, or NaN. A cell of strings gives a vector.
%
%     > print str2double(" 1e3"), str2double(`"2.5", "12 px"')
%     1000 [2.5,nan]

%% error(text[, values...])
%% assert(condition[, text[, values...]])
% Stops the program with a message, unless `try` catches it. `assert` does so if some element of the condition
% is 0, shows the values that it compared, and works in kernels. With values, the text is a format.
%
%     > assert(1 < 2, "order")
%     > try; error("bad size %d", 3); catch message; print message; end
%     bad size 3

%% warning(text[, values...])
% Writes a message on stderr and goes on.
%
%     > warning("only %d frames", 2)

%% exit(status = 0)
% Ends the program with that exit status.
%
%     > print "done"; exit(0); print "never"
%     done

%% [folder, name, extension] = fileparts(path)
%% fullfile(parts...)
% Takes a path apart, and joins parts with `/`.
%
%     > [folder, name, extension] = fileparts("in/cat.png")
%     > print fullfile(folder, name + "_small" + extension)
%     in/cat_small.png

%% cell(n)
%% lincell(values...)
% A cell of `n` empty arrays; and a cell of the values, in which each cell is replaced by its items. So
% `c = lincell(c, x)` appends, and takes no longer for a long cell.
%
%     > c = cell(2); c[0] = "a"; c[1] = `1, 2'
%     > print lincell(c, 3)
%     `"a",1,2,3'

%% object()
% A value that holds others in fields, which assignment adds.
%
%     > o = object(); o.gain = 2
%     > print o.gain
%     2

%% fieldnames(o)
%% isfield(o, name)
% A cell of an object's names, in the order in which the fields were made; and whether it has one. `o[name]` is the
% field of that name, which may be any string.
%
%     > o = object(); o.width = 3; o["mean value"] = 2
%     > print fieldnames(o), isfield(o, "height")
%     `"width","mean value"' 0

%% tic()
%% toc([label])
% `toc` waits for the device and gives the milliseconds since `tic`. As a statement it writes them on stderr.
%
%     > tic(); print toc() >= 0
%     1

%% pause(seconds = 0)
% Waits that long. It never waits for a key. With `--quasar` it counts milliseconds; without, 100 or more draws a warning.
%
%     > pause(0.01)

%% help([name])
% Writes the description of a function, or lists all functions. In an expression it gives that text.
%
%     > print numel(help("zeros")) > 0
%     1
