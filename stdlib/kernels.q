% Kernels

%% parallel_do(dims, arguments..., kernel)
%% serial_do(dims, arguments..., kernel)
% Runs the kernel at each position of the grid `dims`, and gives its outputs. `parallel_do` takes the positions in any
% order or at once, and `serial_do` in row-major order. `[dims, block]` in place of `dims` sets the block's size.
%
%     > y = zeros(3); parallel_do(3, y, __kernel__ (y : vec, pos : int) -> y[pos] = pos^2); print y
%     [0,1,4]
%     > serial_do(2, __kernel__ (pos : int) -> y[pos + 1] += y[pos]); print y
%     [0,1,5]

%% max_block_size([kernel,] dims)
% The largest block that the device takes and that divides `dims`.
%
%     > print max_block_size([2, 3])
%     [2,3]

%% shared(sizes)
%% shared_zeros(sizes)
% In a kernel, an array that the positions of a block have in common. `syncthreads` waits until all have written to it.
%
%     > function [] = __kernel__ flip(y : vec, pos : int)
%     >     s = shared(3); none = shared_zeros(3)
%     >     s[pos] = pos
%     >     syncthreads
%     >     y[pos] = s[2 - pos] + none[pos]
%     > end
%     > y = zeros(3); parallel_do(3, y, flip); print y
%     [2,1,0]
