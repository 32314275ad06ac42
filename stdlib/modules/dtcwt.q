% Wavelets
% The dual tree is that of I. W. Selesnick, R. G. Baraniuk and N. G. Kingsbury, The dual-tree complex wavelet
% transform, 2005. A pair of filters has the low-pass taps of each tree in a row, and the second lags the first.
import "_filter_bank.q"
import "_hilbert_pairs.q"

% A. F. Abdelnour and I. W. Selesnick, Nearly symmetric orthogonal wavelet bases, 2001. The lag is one sample.
filtercoeff_farras = sqrt(2) / 16 * [[0, -1, 1, 4 + sqrt(15), 4 + sqrt(15), 1, -1, 4 - sqrt(15), 4 - sqrt(15), 0],
                                     [4 - sqrt(15), 4 - sqrt(15), -1, 1, 4 + sqrt(15), 4 + sqrt(15), 1, -1, 0, 0]]

% N. G. Kingsbury, A dual-tree complex wavelet transform with improved orthogonality and symmetry properties, 2000.
filtercoeff_dualfilt = [[0.03516384, 0, -0.08832942, 0.23389032, 0.76027237, 0.58751830, 0, -0.11430184, 0, 0],
                        [0, 0, -0.11430184, 0, 0.58751830, 0.76027237, 0.23389032, -0.08832942, 0, 0.03516384]]

%% w = dtcwt2d(x, first, later, scales)
%% x = idtcwt2d(w, first, later, scales)
% Need `import "dtcwt.q"`. The [dual-tree complex wavelet transform](wavelets.md) of an image, with periodic borders,
% and its inverse. `first` is the pair of filters for the finest scale, and `later` that for the others.
% `w[j][0, c][k]` and `w[j][1, c][k]` are the real and imaginary parts of one of the six orientations of scale `j`,
% for `c` in 0..1 and `k` in 0..2. `w[scales][r, c]` are the four low-pass bands.
%
%     > import "dtcwt.q"
%     > w = dtcwt2d(3 * ones(8, 16), filtercoeff_farras, filtercoeff_dualfilt, 2)
%     > printf("%d %.2f", size(w[0][1, 0][2]), idtcwt2d(w, filtercoeff_farras, filtercoeff_dualfilt, 2)[0, 0])
%     [4,8] 3.00
function w = dtcwt2d(x, first, later, scales)
    w = _dtcwt2d(x, _dual_trees(first, later, scales))
end

function x = idtcwt2d(w, first, later, scales)
    x = _idtcwt2d(w, _dual_trees(first, later, scales))
end

%% b = dtcwt3d_untiled(x, first, later, scales)
%% x = idtcwt3d_untiled(b, first, later, scales)
% Need `import "dtcwt.q"`. The real, oriented dual-tree transform of a volume, and its inverse. `b` is a cell of four
% cubes of the size of `x`. Each holds all scales, with the low-pass block in the first corner.
%
%     > import "dtcwt.q"
%     > b = dtcwt3d_untiled(ones(4, 4, 4), filtercoeff_farras, filtercoeff_dualfilt, 2)
%     > printf("%.2f %.2f", b[3][0, 0, 0], idtcwt3d_untiled(b, filtercoeff_farras, filtercoeff_dualfilt, 2)[0, 0, 0])
%     4.00 1.00
function b = dtcwt3d_untiled(x, first, later, scales)
    trees = _dual_trees(first, later, scales)
    _check_volume(x, scales)
    packed = cell(4)
    for t = 0..3
        [fine, coarse] = _banks_of_tree(trees, _volume_tree(t))
        w = _decompose(x, fine, coarse, scales)
        packed[t] = _uninit_like(w[scales], size(x))
        _place_octant(packed[t], w[scales], 0)
        for j = 0..scales-1
            for k = 0..6
                _place_octant(packed[t], w[j][k], k + 1)
            end
        end
    end
    b = _mixed_volumes(packed, scales)
end

function x = idtcwt3d_untiled(b, first, later, scales)
    trees = _dual_trees(first, later, scales)
    _check_cell(b, [1, 4], "the transform of a volume")
    _check_volume(b[0], scales)
    for t = 1..3
        _check_band(b[t], size(b[0]))
    end
    packed = _mixed_volumes(b, scales)
    for t = 0..3
        w = cell(scales + 1)
        w[scales] = _octant(packed[t], scales, 0)
        for j = 0..scales-1
            w[j] = cell(7)
            for k = 0..6
                w[j][k] = _octant(packed[t], j + 1, k + 1)
            end
        end
        [fine, coarse] = _banks_of_tree(trees, _volume_tree(t))
        part = _recompose(w, fine, coarse)
        x = t == 0 ? part : x + part
    end
end

%% complex_orthogonal_wavelet(pair)
% Needs `import "dtcwt.q"`. Checks that each row of `pair` is the low-pass filter of an orthogonal wavelet, and gives a
% copy. The transforms take either, since they derive the high-pass filters themselves.
%
%     > import "dtcwt.q"
%     > print size(complex_orthogonal_wavelet(filtercoeff_selcw[3, 1]))
%     [2,12]
function y = complex_orthogonal_wavelet(pair)
    _banks_of_pair(pair)
    y = copy(pair)
end

function banks = _banks_of_pair(pair)
    if !_is_array(pair) || ndims(pair) != 2 || size(pair, 0) != 2
        error("the filters of a dual tree are a mat with a row for each tree, such as `filtercoeff_farras` or " +
              "`filtercoeff_selcw[3, 1]`, not %s", _described(pair))
    end
    banks = `_bank_of(pair[0, :]), _bank_of(pair[1, :])'
end

function trees = _dual_trees(first, later, scales)
    _check_scales(scales)
    trees = object()
    trees.first = _banks_of_pair(first)
    trees.later = _banks_of_pair(later)
    trees.scales = scales
end

% `choice` names a tree, 0 or 1, for each dimension. Four such transforms share the energy, so each has half the gain.
function [first, later] = _banks_of_tree(trees, choice)
    first = cell(numel(choice))
    later = cell(numel(choice))
    for d = 0..numel(choice)-1
        first[d] = trees.first[choice[d]] / (d == 0 ? 2 : 1)
        later[d] = trees.later[choice[d]]
    end
end

function w = _dtcwt2d(x, trees)
    scales = trees.scales
    _check_extents(x, 2, scales)
    w = cell(scales + 1)
    for j = 0..scales
        w[j] = cell(2, 2)
    end
    for r = 0..1
        for c = 0..1
            [first, later] = _banks_of_tree(trees, [r, c])
            tree = _decompose(x, first, later, scales)
            for j = 0..scales
                w[j][r, c] = tree[j]
            end
        end
    end
    for j = 0..scales-1
        w[j] = _mixed_scale(w[j])
    end
end

function x = _idtcwt2d(w, trees)
    scales = trees.scales
    _check_dual_tree(w, scales)
    separate = cell(scales + 1)
    for j = 0..scales
        separate[j] = j < scales ? _mixed_scale(w[j]) : w[j]
    end
    for r = 0..1
        for c = 0..1
            tree = cell(scales + 1)
            for j = 0..scales
                tree[j] = separate[j][r, c]
            end
            [first, later] = _banks_of_tree(trees, [r, c])
            part = _recompose(tree, first, later)
            x = r + c == 0 ? part : x + part
        end
    end
end

function [] = _check_dual_tree(w, scales)
    _check_cell(w, [1, scales + 1], sprintf("a transform of %d scales", scales))
    for j = 0..scales
        _check_cell(w[j], [2, 2], "each scale of a dual tree")
    end
    low = w[scales][0, 0]
    _check_extents(low, 2, 0)
    for r = 0..1
        for c = 0..1
            _check_band(w[scales][r, c], size(low))
            for j = 0..scales-1
                _check_details(w[j][r, c], low, scales - 1 - j)
            end
        end
    end
end

% Sums and differences of opposite trees have one orientation each. This is its own inverse.
function mixed = _mixed_scale(trees)
    mixed = cell(2, 2)
    for c = 0..1
        sums = cell(3)
        differences = cell(3)
        for k = 0..2
            a = trees[0, c][k]
            b = trees[1, 1 - c][k]
            gain = sqrt(real(_zero_of(a, b)) + 0.5)
            sums[k] = gain * a + gain * b
            differences[k] = gain * a - gain * b
        end
        mixed[0, c] = sums
        mixed[1, 1 - c] = differences
    end
end

function [] = _check_volume(x, scales)
    _check_extents(x, 3, scales)
    if ndims(x) > 3
        error("this wavelet transform takes a cube, not %s; transform each volume apart", _described(x))
    end
end

% The real part of a product of three complex wavelets has the terms with an even number of second trees.
function choice = _volume_tree(t)
    choice = [and(t, 1), shr(t, 1), xor(and(t, 1), shr(t, 1))]
end

% Makes the four trees oriented, but for their low-pass blocks. This too is its own inverse.
function y = _mixed_volumes(x, scales)
    zero = 1.0 * _zero_of(x[0], x[1], x[2], x[3])
    y = cell(4)
    for t = 0..3
        y[t] = _uninit_like(zero, size(x[0]))
    end
    corner = shr(size(x[0]), int(scales))
    parallel_do(size(x[0]), y[0], y[1], y[2], y[3], x[0], x[1], x[2], x[3], corner, _mix_four)
end

function [] = __kernel__ _mix_four(y0, y1, y2, y3, x0, x1, x2, x3, corner:ivec3, pos:ivec3)
    v = 1.0 * [x0[pos], x1[pos], x2[pos], x3[pos]]
    if any(pos >= corner)
        v -= sum(v) / 2
    end
    y0[pos] = v[0]
    y1[pos] = v[1]
    y2[pos] = v[2]
    y3[pos] = v[3]
end

% Octant k is the later half along the dimensions whose bits are set in k.
function start = _octant_start(extents, k)
    start = extents .* and(shr(k, [0, 1, 2]), 1)
end

function [] = _place_octant(packed, band, k)
    parallel_do(size(band), packed, band, _octant_start(size(band), k),
                __kernel__ (packed, band, start:ivec3, pos:ivec3) -> packed[pos + start] = band[pos])
end

function band = _octant(packed, halvings, k)
    band = _uninit_like(packed, shr(size(packed), int(halvings)))
    parallel_do(size(band), packed, band, _octant_start(size(band), k),
                __kernel__ (packed, band, start:ivec3, pos:ivec3) -> band[pos] = packed[pos + start])
end
