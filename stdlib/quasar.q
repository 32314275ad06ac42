% Quasar's other names

%% find_index_min(x)
%% find_index_max(x)
% `argmin(x)` and `argmax(x)`: the row-major index of the first least or greatest element.
%
%     > print find_index_min([[7, 4], [2, 8]]), find_index_max([[7, 4], [2, 8]])
%     2 3
function i = find_index_min(x)
    i = argmin(x)
end

function i = find_index_max(x)
    i = argmax(x)
end

%% diagm(v)
% The diagonal matrix of a vector.
%
%     > print diagm([5, 6])[1, :]
%     [0,6]
function y = diagm(v)
    if numel(v) > 0 && numel(v) != max(size(v))
        error("`diagm` takes a vector, not the size %d; `diag` gives the diagonal of a matrix", size(v))
    end
    y = diag(v)
end

%% irealfft2(f)
% `real(ifft2(f))`.
%
%     > print irealfft2(fft2([[1, 2], [3, 4]]))[1, :]
%     [3,4]
function y = irealfft2(f)
    y = real(ifft2(f))
end

%% czeros(sizes...)
% As `zeros`, with complex elements.
%
%     > print czeros(2), type(czeros(2, 3))
%     [0+0i,0+0i] cmat

% The dimension of `cumsum(x)` and `cumprod(x)`.
function d = _running_dimension(x, name)
    d = _default_dimension(x)
    if _is_quasar()
        if numel(x) > size(x, 0) * size(x, 1)
            _warn(sprintf("`%s` of a cube runs along dimension %d here, and Quasar may take another", name, d),
                  sprintf("name the dimension, as in `%s(x, %d)`", name, d))
        elseif size(x, 1) > 1
            d = 1
        end
    elseif ndims(x) == 2 && min(size(x)) > 1
        _warn(sprintf("`%s` of a matrix runs down the columns here, but along the rows in Quasar", name),
              sprintf("write `%s(x, 0)` for down the columns, or `%s(x, 1)` for along the rows", name, name))
    end
end
