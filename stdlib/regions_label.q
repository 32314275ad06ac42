% Regions

%% [labels, n] = bwlabel(x[, connectivity])
% Numbers the connected parts of the nonzero elements from 1 to `n`, by their first element in row-major order.
% Neighbours differ in at most `connectivity` coordinates: 1 joins only faces, and the default, the rank, also corners.
%
%     > [labels, n] = bwlabel([[1, 0, 1], [0, 1, 1]], 1)
%     > print n, labels[1, :]
%     2 [0,2,2]
function [labels, n] = bwlabel(x)
    [labels, n] = bwlabel(x, max(ndims(x), 2))
end

function [labels, n] = bwlabel(x, connectivity)
    _check_image("bwlabel", "x", x)
    _check_connectivity("bwlabel", connectivity, x)
    labels = _uninit_like(vec[int](1), _shape(x))
    n = 0
    if !isempty(x)
        runs = _find_runs(x, true)
        [numbers, n] = _number_components(runs, int(connectivity))
        _paint_runs(labels, runs, numbers, 0)
    end
end

%% imfill(x)
% A mask of the nonzero elements and their holes: the zeros that no path through faces joins to the border.
%
%     > print imfill([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0]])[1, :]
%     [1,1,1,0]
function y = imfill(x)
    _check_image("imfill", "x", x)
    if ndims(x) == 1 && !isempty(x)
        seen = cumsum(x != 0, 1)
        y = x != 0 || (seen > 0 && seen < seen[numel(x) - 1])
        return
    elseif min(size(x)) <= 2
        % Where a side is this short, all lies at the border.
        y = x != 0
        return
    end
    runs = _find_runs(x, false)
    border = _uninit_like(runs.bits)
    parallel_do(numel(border), border, runs.extents, size(x, ndims(x) - 1), _mark_border)
    is_filled = _reached_runs(runs, 1, border) == 0
    y = _uninit_like(is_filled, _shape(x))
    _paint_runs(y, runs, is_filled, 0 == 0)
end

function [] = __kernel__ _mark_border(border, extents:ivec3, width:int, pos:int)
    [z, y, w] = _place_of_word(pos, extents)
    is_outer = z == 0 || z == extents[0] - 1 || extents[1] > 1 && (y == 0 || y == extents[1] - 1)
    ends = or(uint32(w == 0), shl(uint32(w == extents[2] - 1), and(width - 1, 31)))
    border[pos] = is_outer ? not(uint32(0)) : ends
end

% The parts of a mask that a marker touches.
function y = _reconstruct_mask(marker, mask, connectivity)
    runs = _find_runs(mask, true)
    is_kept = _reached_runs(runs, connectivity, _pack_bits(marker, runs.along, true, _is_nonzero)) != 0
    y = _uninit_like(is_kept, _shape(mask))
    _paint_runs(y, runs, is_kept, 0 != 0)
end

% For each run, whether its component has an element among the bits `seeds`.
function numbers = _reached_runs(runs, connectivity, seeds)
    [numbers, n] = _number_components(runs, connectivity)
    is_reached = _full_of(0, max(n + 1, 8192))
    parallel_do(numel(seeds), seeds, runs.bits, runs.starts, runs.before, numbers, is_reached, _reach_from_word)
    _look_up(numbers, is_reached)
end

function [] = __kernel__ _reach_from_word(seeds, bits, starts, before, numbers, is_reached, pos:int)
    hits = and(seeds[pos], bits[pos])
    rest = and(hits, not(shl(hits, 1)))
    while rest != 0
        is_reached[numbers[_rank(starts[pos], before[pos], xor(rest, rest - 1))]] ^^= 1
        rest = and(rest, rest - 1)
    end
end

% Labelling works on the runs along the rows, which are far fewer than the elements. A row becomes words with a bit for
% each element. `starts` has a bit where a run starts, and `before` counts those of all earlier words, so an element
% finds the number of its run, from 1, by counting bits. `extents` are layers, rows in a layer, and words in a row.
% Sides of 1 are left out, and the layers of an image are its rows.
function runs = _find_runs(x, of_nonzero)
    sides = size(x)
    along = numel(sides) - 1
    while along > 0 && sides[along] == 1
        along -= 1
    end
    rows = int(idiv(numel(x), sides[along]))
    layers = along == 2 && sides[0] > 1 ? sides[0] : rows
    runs = object()
    runs.along = along
    runs.extents = [layers, idiv(rows, layers), idiv(sides[along] - 1, 32) + 1]
    runs.bits = _pack_bits(x, along, of_nonzero, _is_nonzero)
    runs.starts = _uninit_like(runs.bits)
    parallel_do(numel(runs.bits), runs.starts, runs.bits, runs.extents[2], _mark_starts)
    [runs.before, runs.count] = _count_marks(runs.starts)
    if runs.count >= 2147483647
        error("a mask of size %d has too many runs to number them with `int`s; work on it in parts", size(x))
    end
end

function y = __device__ _is_nonzero(value, k)
    y = value != 0
end

% Words with a bit for each element along the last dimension that is longer than 1: whether `test` gives `wanted`.
function bits = _pack_bits(x, along, wanted, test)
    grid = [int(idiv(numel(x), size(x, along))), idiv(size(x, along) - 1, 32) + 1]
    bits = _uninit_like(uint32(0), prod(grid))
    _parallel_along(along, grid, `x', `bits, grid[1], wanted, test, _pack_word')
end

function [] = __kernel__ _pack_word(x, bits:'unchecked, words:int, wanted:int, test, pos:ivec2)
    word = uint32(0)
    for k = 0..31
        word = or(word, shl(uint32(test(x[pos[0], 32 * pos[1] + k, 0], 32 * pos[1] + k)), k))
    end
    inside = shr(not(uint32(0)), max(32 - (size(x, 1) - 32 * pos[1]), 0))
    bits[pos[0] * words + pos[1]] = and(wanted ? word : not(word), inside)
end

function [] = __kernel__ _mark_starts(starts, bits, words:int, pos:int)
    starts[pos] = and(bits[pos], not(_shifted(bits, pos, mod(pos, words))))
end

% For each element of word `at`, which is word `w` of its row, the bit of the element before it.
function y = __device__ _shifted(bits, at, w)
    y = or(shl(bits[at], 1), w > 0 ? shr(bits[at - 1], 31) : uint32(0))
end

function place = __device__ _place_of_word(at, extents)
    row = idiv(at, extents[2])
    place = [idiv(row, extents[1]), mod(row, extents[1]), mod(at, extents[2])]
end

function n = __device__ _count_bits(word)
    pairs = word - and(shr(word, 1), uint32(0x55555555))
    fours = and(pairs, uint32(0x33333333)) + and(shr(pairs, 2), uint32(0x33333333))
    n = int(shr(and(fours + shr(fours, 4), uint32(0x0F0F0F0F)) * uint32(0x01010101), 24))
end

% How many bits are set before each word, and in all.
function [before, total] = _count_marks(marks)
    counts = _uninit_like(0, numel(marks) + 1)
    parallel_do(numel(counts), counts, marks,
                __kernel__ (counts, marks, pos:int) -> counts[pos] = _count_bits(marks[pos - 1]))
    before = cumsum(counts, 1)
    total = before[numel(marks)]
end

% How many marks there are up to the last of the bits `through`.
function n = __device__ _rank(marks, before, through)
    n = int(before) + _count_bits(and(marks, through))
end

function through = __device__ _bits_through(k)
    through = shr(not(uint32(0)), 31 - k)
end

% Gives each element the value of its run, or `otherwise` if it is in none.
function [] = _paint_runs(y, runs, values, otherwise)
    grid = [runs.extents[0] * runs.extents[1], runs.extents[2]]
    _parallel_along(runs.along, grid, `y',
                    `runs.bits, runs.starts, runs.before, grid[1], values, otherwise, _paint_word')
end

function [] = __kernel__ _paint_word(y:'unchecked, bits:'unchecked, starts:'unchecked, before:'unchecked, words:int,
                                     values:'unchecked, otherwise, pos:ivec2)
    at = pos[0] * words + pos[1]
    word = bits[at]
    marks = starts[at]
    earlier = before[at]
    {!parallel for}
    for k = 0..min(31, size(y, 1) - 1 - 32 * pos[1])
        value = otherwise
        if and(shr(word, k), 1) != 0
            value = values[_rank(marks, earlier, _bits_through(k))]
        end
        y[pos[0], 32 * pos[1] + k, 0] = value
    end
end

% The component of each run. Runs that touch are joined in a forest whose nodes point to earlier ones, so each root is
% the first run of its component. Node 0 is no run, and stays alone.
function [numbers, n] = _number_components(runs, connectivity)
    n = int(runs.count)
    numbers = _lone_nodes(n + 1)
    if _runs_on_gpu()
        % Each tree hooks onto the first that it touches. Two rounds at least halve their number, whatever their shape.
        parents = _lone_nodes(n + 1)
        while parallel_do(numel(runs.bits), runs.bits, runs.starts, runs.before, runs.extents, connectivity,
                          numbers, parents, _hook_word)
            n = _number_trees(parents)
            _look_up(numbers, parents)
            parents = _lone_nodes(n + 1)
        end
        return
    end
    % A position has the nodes of a band of layers to itself. Then pairs of bands are joined along their seam.
    layers = runs.extents[0]
    span = int(ceil(min(_labelled_band() / (32.0 * runs.extents[1] * runs.extents[2]), layers)))
    seam = 0
    while seam < layers
        % A row for each band: its first layer, and the layers to go through. As numbers, these would be compiled in.
        firsts = transpose(0..span..layers-seam-1)
        bands = horzcat(firsts, firsts + seam, seam > 0 ? firsts + seam : firsts + min(span, layers - firsts) - 1)
        parallel_do(numel(firsts), runs.bits, runs.starts, runs.before, runs.extents, connectivity,
                    numbers, bands, _unite_band)
        seam = span
        span = int(2.0 * span)
    end
    n = _number_trees(numbers)
end

function [] = __kernel__ _unite_band(bits, starts, before, extents:ivec3, connectivity:int, parents,
                                     bands:'unchecked, pos:int)
    for z = bands[pos, 1]..bands[pos, 2]
        for y = 0..extents[1]-1
            for w = 0..extents[2]-1
                _join_word(bits, starts, before, extents, connectivity, [z, y, w], bands[pos, 0],
                           parents, parents, _unite)
            end
        end
    end
end

function [found:int] = __kernel__ _hook_word(bits, starts, before, extents:ivec3, connectivity:int, numbers, parents,
                                             pos:int)
    place = _place_of_word(pos, extents)
    found |= _join_word(bits, starts, before, extents, connectivity, place, 0, numbers, parents, _hook)
end

% Joins the runs of a word to those that they touch in the four earlier rows around it, from the layer `first` on. Two
% runs touch where the later one starts, so each pair is met once. A pair is passed over if other rows join it there.
function found = __device__ _join_word(bits:'unchecked, starts:'unchecked, before:'unchecked, extents, connectivity,
                                       place, first, numbers, parents, join)
    [z, y, w] = place
    at = (z * extents[1] + y) * extents[2] + w
    [row, layer] = [extents[2], extents[1] * extents[2]]
    read = (at, exists) -> exists ? [starts[at], bits[at], or(bits[at], _shifted(bits, at, w))] : uint32([0, 0, 0])
    % Where a word's runs can be touched, and where two words touch, from a row that differs in so many coordinates.
    reach = (word, apart) -> connectivity > apart ? word[2] : connectivity == apart ? word[1] : uint32(0)
    contacts = (a, b, apart) -> or(and(a[0], reach(b, apart)), and(b[0], reach(a, apart)))
    join_at = (other, places, bridged) -> _join_at(starts, before, at, other, and(places, not(bridged)),
                                                   numbers, parents, join)
    own = read(at, true)
    found = 0
    if own[2] != 0
        up = read(at - row, y > 0)
        back = read(at - layer, z > first)
        back_up = read(at - layer - row, z > first && y > 0)
        back_down = read(at - layer + row, z > first && y < extents[1] - 1)
        found |= join_at(at - row, contacts(own, up, 1), uint32(0))
        found |= join_at(at - layer, contacts(own, back, 1), and(reach(up, 1), reach(back_up, 1)))
        found |= join_at(at - layer - row, contacts(own, back_up, 2), or(back[2], up[2]))
        found |= join_at(at - layer + row, contacts(own, back_down, 2), back[2])
    end
end

function found = __device__ _join_at(starts:'unchecked, before:'unchecked, a, b, places, numbers, parents, join)
    found = 0
    rest = places
    while rest != 0
        through = xor(rest, rest - 1)
        found |= join(numbers, parents, _rank(starts[a], before[a], through), _rank(starts[b], before[b], through))
        rest = and(rest, rest - 1)
    end
end

function found = __device__ _hook(numbers:'unchecked, parents:'unchecked, a, b)
    found = numbers[a] != numbers[b]
    if found
        parents[max(numbers[a], numbers[b])] __= min(numbers[a], numbers[b])
    end
end

% Rem's union: the two paths are climbed together, and spliced into one on the way.
function found = __device__ _unite(numbers, parents:'unchecked, a, b)
    above_a = parents[a]
    above_b = parents[b]
    while above_a != above_b
        [later, b] = above_a > above_b ? [a, b] : [b, a]
        [a, above_b] = [max(above_a, above_b), min(above_a, above_b)]
        parents[later] = above_b
        above_a = parents[a]
    end
    found = 0
end

% Forests, in which each node holds its parent, and a root itself.

function parents = _lone_nodes(count)
    parents = _uninit_like(0, count)
    parallel_do(count, parents, __kernel__ (parents, pos:int) -> parents[pos] = pos)
end

% Replaces each node's parent by the number of its tree, counted from 0 in the order of the roots. Gives the last.
function last = _number_trees(parents)
    roots = _pack_bits(parents, 1, true, __device__ (parent, node) -> parent == node)
    [before, count] = _count_marks(roots)
    last = int(count) - 1
    % Each launch shortens all paths by a factor, so even a path through every node takes only a few.
    [from, to] = `parents, _uninit_like(parents)'
    while parallel_do(numel(parents), to, from, _climbed_steps(), _climb)
        [from, to] = `to, from'
    end
    parallel_do(numel(parents), parents, to, roots, before, _number_root)
end

function [is_short:int] = __kernel__ _climb(ancestors, parents:'unchecked, most:int, pos:int)
    node = parents[pos]
    above = parents[node]
    steps = 1
    while above != node && steps < most
        node = above
        above = parents[node]
        steps += 1
    end
    ancestors[pos] = above
    is_short |= above != node
end

function [] = __kernel__ _number_root(numbers, ancestors, roots:'unchecked, before:'unchecked, pos:int)
    root = ancestors[pos]
    numbers[pos] = _rank(roots[shr(root, 5)], before[shr(root, 5)], _bits_through(and(root, 31))) - 1
end

function [] = _look_up(items, table)
    parallel_do(numel(items), items, table,
                __kernel__ (items, table:'unchecked, pos:int) -> items[pos] = table[items[pos]])
end
