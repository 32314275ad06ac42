% Volumes in files

%% [x, info] = volread(path[, type])
%% volwrite(path, x[, info])
% `volread` gives the stored values of a TIFF, PNG, NIfTI, MRC or DICOM file, or of a folder with one DICOM series, as
% `scalar`s or as the named element type. `info.axes` names the dimensions with letters of `TZCYXS`, `info.spacing` has
% a number for each, and `info.unit` is `"um"`, `"mm"`, `"nm"`, `"angstrom"` or `""`. `volwrite` keeps the element
% type and the fields of `info` in a `.tif`, `.ome.tif`, `.nii`, `.nii.gz` or `.mrc` file.
%
%     > info = object(); info.spacing = [2.5, 0.5, 0.5]; info.unit = "um"
%     > volwrite("stack.nii", ones(3, 4, 5), info)
%     > [x, found] = volread("stack.nii")
%     > print size(x), " ", found.axes, " ", found.spacing, " ", found.unit
%     [3,4,5] ZYX [2.5,0.5,0.5] um
