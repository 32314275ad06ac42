% Images

% What the filters share. A window is a box over the first two or more dimensions of an array, and all that follows
% those counts as channels. `_parallel_leading` shows a kernel its arrays in that way, so one kernel serves every rank.

% The position in a mask that lies on the pixel: the one given, or else the middle. It has an item for each dimension
% that is filtered.
function centre = _centre_of(x, mask, given)
    rank = max(_filtered_rank(mask), numel(given) == ndims(mask) && ndims(mask) <= ndims(x) ? ndims(mask) : 0)
    if rank > max(ndims(x), 2)
        error("a mask is a vec or a mat, or has no more dimensions than the image, so the size %d does not suit %d",
              size(mask), size(x))
    elseif isempty(given)
        centre = shr(size(mask, 0..rank-1) - 1, 1)
    elseif numel(given) == rank && all(given == floor(given))
        centre = int(reshape(given, rank))
    else
        error("the centre of a mask of size %d is %d whole numbers, not %s", size(mask), rank, given)
    end
end

% Extents of 1 at the end do not count.
function rank = _filtered_rank(mask)
    rank = max(ndims(mask), 2)
    while rank > 2 && size(mask, rank - 1) == 1
        rank -= 1
    end
end

% A parameter such as a radius, with an item for each dimension that is filtered.
function items = _per_dimension(x, given, what)
    count = numel(given)
    if type(given, "string") || count == 0 || (count > 2 && count != ndims(x))
        error("%s is one number, two for rows and columns, or one for each dimension of the size %d, not %s",
              what, size(x), given)
    end
    items = count == 1 ? [given[0], given[0]] : reshape(given, count)
end

% The image of size `area` that `part(shift, area)` computes: the given area, from the position `shift` on. On a
% processor a large volume is put together from slabs of at least `planes`, so that only a slab's intermediates exist.
function y = _in_slabs(x, area, planes, part)
    rank = numel(area)
    plane = prod(double(area[1..rank-1])) * prod(double(size(x, rank..6)))
    planes = int(max(planes, ceil(_slab_count() / max(plane, 1))))
    if rank < 3 || area[0] <= planes || area[0] * plane <= 4 * _slab_count() || _runs_on_gpu()
        y = part(0 * area, area)
        return
    end
    is_first = (1..rank) == 1
    for first = 0..planes..area[0]-1
        count = min(planes, area[0] - first)
        slab = part(first * is_first, area + (count - area[0]) * is_first)
        y = first == 0 ? _image_like(slab, x, area) : y
        _parallel_leading(rank, `slab, y', `first, _place_slab')
    end
end

function [] = __kernel__ _place_slab(slab, y, first:int, pos)
    y[_moved(pos, [first])] = slab[pos]
end

% Goes through the positions in a box in row-major order, with `state = step(state, position)`.
function state = __device__ _over_box(extents, start, step)
    state = start
    % The usual case is quicker to compile on its own.
    if numel(extents) == 2
        for i = 0..extents[0]-1
            for j = 0..extents[1]-1
                state = step(state, [i, j])
            end
        end
        return
    end
    last = _six_items(extents - 1)
    for i = 0..last[0]
        for j = 0..last[1]
            for k = 0..last[2]
                for l = 0..last[3]
                    for m = 0..last[4]
                        for n = 0..last[5]
                            state = step(state, [i, j, k, l, m, n][0..numel(extents)-1])
                        end
                    end
                end
            end
        end
    end
end

% Position number k of a box. Beyond the last, the first item goes on counting.
function p = __device__ _position_in_box(extents, k)
    n = _six_items(extents - 1) + 1
    steps = [n[1] * n[2] * n[3] * n[4] * n[5], n[2] * n[3] * n[4] * n[5], n[3] * n[4] * n[5], n[4] * n[5], n[5], 1]
    p = mod(idiv(k, steps), n)[0..numel(extents)-1]
    p[0] = idiv(k, steps[0])
end

% `offset` has no item for the channel.
function p = __device__ _moved(pos, offset)
    p = pos + _six_items(offset)[0..numel(pos)-1]
end

% The same number, for which the kernel is then compiled, as it is for the length of a slice.
function y = __device__ _fixed_dimension(d)
    y = numel([0, 0, 0, 0, 0, 0][0..d]) - 1
end

% Filled up with zeros. Without a loop, the compiler sees at once which items are constant.
function y = __device__ _six_items(v)
    item = d -> d < numel(v) ? v[d] : 0
    y = [item(0), item(1), item(2), item(3), item(4), item(5)]
end
