% Transforms and linear algebra

%% diag(x)
% The diagonal of a matrix as a vec, or the diagonal matrix of a vector.
%
%     > print diag([[1, 2], [3, 4]]), diag([5, 6])[1, :]
%     [1,4] [0,6]
function y = diag(x)
    if any(size(x, 2..5) != 1)
        error("`diag` takes a vector or a matrix, not the size %d", size(x))
    elseif size(x, 0) == 1 || size(x, 1) == 1
        n = numel(x)
        y = _uninit_like(x, n, n)
        parallel_do([n, n], y, reshape(x, n), __kernel__ (y, x, pos:ivec2) -> y[pos] = pos[0] == pos[1] ? x[pos[0]] : 0)
    else
        y = _uninit_like(x, min(size(x)))
        parallel_do(numel(y), y, x, __kernel__ (y, x, pos:int) -> y[pos] = x[pos, pos])
    end
end

%% trace(a)
% The sum of the diagonal of a square matrix.
%
%     > print trace([[1, 2], [3, 4]])
%     5
function y = trace(a)
    if size(a, 0) != size(a, 1)
        error("`trace` needs a square matrix, not the size %d", size(a))
    end
    y = sum(diag(a))
end

%% det(a)
%% logdet(a)
% The determinant, and the logarithm of its magnitude, which does not overflow. Like the other decompositions
% they use LAPACK in double precision, opened at first use.
%
%     > print det([[1, 2], [3, 4]]), logdet(2 * eye(3))
%     -2 2.079442

%% inv(a)
% The inverse. A singular matrix is an error, and a nearly singular one gives a warning.
%
%     > print inv([[2, 0], [0, 4]])
%     [[0.5,0],
%      [0,0.25]]

%% lsolve(a, b)
% The `x` for which `a * x` is `b`, a vector or a matrix. If `a` is not square, the least-squares solution of
% least norm. It is computed in double precision, with a warning if `a` is rank-deficient even so. A singular square
% matrix is an error.
%
%     > print lsolve([[2, 1], [1, 3]], [4, 7])
%     [1,2]

%% [u, s, v] = svd(a)
% The singular value decomposition `a = u * s * conj(transpose(v))`. `s` has the size of `a`, with the values
% descending on its diagonal. With one result, the singular values as a vec.
%
%     > [u, s, v] = svd([[3, 0], [0, -4]])
%     > print diag(s)
%     [4,3]

%% [v, d] = symeig(a)
% The eigenvectors, as columns, and the ascending eigenvalues of a symmetric or Hermitian matrix. With one
% result, the eigenvalues.
%
%     > [v, d] = symeig([[2, 1], [1, 2]])
%     > print d
%     [1,3]

% The matrix product, for a GPU without cuBLAS.
function [] = _multiply_into(a, b, y)
    parallel_do(size(y), a, b, y, _zero_of(y), _row_times_column)
end

function [] = __kernel__ _row_times_column(a:'unchecked, b:'unchecked, y, zero, pos:ivec2)
    total = zero
    for k = 0..size(a, 1)-1
        total += a[pos[0], k] * b[k, pos[1]]
    end
    y[pos] = total
end
