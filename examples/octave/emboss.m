% Convolves with the kernel of ../conv2.q, and compares with Octave's own conv2. Build qc_mex.c first.
file = fullfile(fileparts(mfilename("fullpath")), "..", "conv2.q");
x = single(255 * rand(480, 640));
mask = single([-2 -1 0; -1 1 3; 0 1 2]);
y = qc_mex(file, "convolve3x3", x, mask);
printf("largest difference from conv2: %g\n", max(abs(y - conv2(x, mask, "same"))(:)));
