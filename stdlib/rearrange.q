% Size and shape

%% fliplr(x)
%% flipud(x)
% Reverses the order of the columns, or of the rows.
%
%     > print fliplr([1, 2, 3]), flipud([[1, 2], [3, 4]])[0, :]
%     [3,2,1] [3,4]
function y = fliplr(x)
    y = _flip(x, 1)
end

function y = flipud(x)
    y = _flip(x, 0)
end

function y = _flip(x, d)
    y = _uninit_like(x)
    _parallel_along(d, size(x, d), `y, x', `_reverse')
end

function [] = __kernel__ _reverse(y, x, pos:ivec3)
    y[pos] = x[pos[0], size(x, 1) - 1 - pos[1], pos[2]]
end

%% circshift(x, shifts)
%% circshift(x, shift, d)
% Moves the elements towards higher indices, and those that fall off to the start. A vector gives a shift for
% each dimension. A number shifts along `d`, by default the first dimension whose extent is not 1.
%
%     > print circshift([1, 2, 3, 4], 1)
%     [4,1,2,3]
function y = circshift(x, shifts)
    if numel(shifts) == 1
        y = circshift(x, shifts[0], _default_dimension(x))
        return
    end
    y = all(shifts == 0) ? copy(x) : x
    for d = 0..numel(shifts)-1
        if shifts[d] != 0
            y = circshift(y, shifts[d], d)
        end
    end
end

function y = circshift(x, shift:int, d:int)
    y = _cycle(x, d, periodize(shift, max(size(x, d), 1)), size(x, d))
end

%% repmat(x, counts)
%% repmat(x, rows, columns)
% Repeats `x` along each dimension. One count stands for both rows and columns.
%
%     > print repmat([1, 2], [1, 3])
%     [1,2,1,2,1,2]
function y = repmat(x, counts)
    if numel(counts) == 1
        counts = [counts[0], counts[0]]
    end
    if any(counts < 0 || counts != floor(counts))
        error("the counts of `repmat` must be whole and not negative, not %d", counts)
    end
    y = all(counts == 1) ? copy(x) : x
    for d = numel(counts)-1..-1..0
        if counts[d] != 1
            y = _cycle(y, d, 0, int64(size(y, d)) * int64(counts[d]))
        end
    end
end

function y = repmat(x, rows, columns)
    y = repmat(x, [rows, columns])
end

% `extent` items along dimension d of `x`, shifted and repeated without end.
function y = _cycle(x, d, shift, extent)
    y = _with_extent(x, x, d, extent)
    _parallel_along(d, extent, `y, x', `shift, _read_shifted')
end

function [] = __kernel__ _read_shifted(y, x:'circular, shift:int, pos:ivec3)
    y[pos] = x[pos[0], pos[1] - shift, pos[2]]
end

%% horzcat(parts...)
%% vertcat(parts...)
% Joins arrays side by side, or one below the other. A vec is one row, and empty parts are left out.
%
%     > print horzcat([1, 2], 3), size(vertcat([1, 2], eye(2)))
%     [1,2,3] [3,2]
function y = horzcat(...parts)
    y = _join(parts, 1)
end

function y = vertcat(...parts)
    y = _join(parts, 0)
end

function y = _join(parts, d)
    y = _join_on_host(parts, d)
    if !isempty(y)
        return
    end
    model = _model_part(parts)
    zero = _zero_of(model)
    extent = int64(0)
    for k = 0..numel(parts)-1
        part = parts[k]
        fits = all(size(part, 0..5) == size(model, 0..5) || (0..5) == d)
        if !isempty(part) && !fits
            error("cannot join the sizes %d and %d along dimension %d", size(model), size(part), d)
        end
        zero = isempty(part) ? zero : _zero_of(zero, part)
        extent += fits && (ndims(part) > 1 || !isempty(part)) ? size(part, d) : 0
    end
    y = _with_extent(zero, model, d, extent)
    offset = 0
    for k = 0..numel(parts)-1
        if !isempty(parts[k])
            _parallel_along(d, size(parts[k], d), `y, parts[k]', `offset, _place')
            offset += size(parts[k], d)
        end
    end
end

% The part that the others must fit: the first of highest rank, and not an empty one if there is a choice.
function model = _model_part(parts)
    model = []
    for k = 0..numel(parts)-1
        part = parts[k]
        if isempty(part) == isempty(model) ? ndims(part) > ndims(model) : isempty(model)
            model = part
        end
    end
end

function [] = __kernel__ _place(y, x, offset:int, pos:ivec3)
    y[pos[0], pos[1] + offset, pos[2]] = x[pos]
end
