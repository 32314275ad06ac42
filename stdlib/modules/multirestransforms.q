% Wavelets
import "dtcwt.q"
import "_filter_bank.q"
import "_daubechies.q"

%% [forward, backward] = build_dwt(filter, scales)
% Needs `import "multirestransforms.q"`. The orthogonal [wavelet transform](wavelets.md) of images, with periodic
% borders, and its inverse. `filter` is one of `db1` to `db10` and `sym4` to `sym10`, or your own low-pass taps.
% In `w = forward(x)`, `w[j]` is a cell of the three detail bands of scale `j`, and `w[scales]` is the low-pass band.
%
%     > import "multirestransforms.q"
%     > [forward, backward] = build_dwt(db1, 1)
%     > w = forward([[1, 2], [3, 4]])
%     > printf("%.1f %.1f %.1f", w[0][0][0, 0], w[1][0, 0], backward(w)[1, :])
%     -2.0 5.0 [3.0,4.0]
function [forward, backward] = build_dwt(filter, scales)
    _check_scales(scales)
    bank = _bank_of(filter)
    forward = x -> _dwt2d(x, `bank, bank', scales)
    backward = w -> _idwt2d(w, `bank, bank', scales)
end

function w = _dwt2d(x, banks, scales)
    _check_extents(x, 2, scales)
    w = _decompose(x, banks, banks, scales)
end

function x = _idwt2d(w, banks, scales)
    _check_cell(w, [1, scales + 1], sprintf("a transform of %d scales", scales))
    _check_extents(w[scales], 2, 0)
    for j = 0..scales-1
        _check_details(w[j], w[scales], scales - 1 - j)
    end
    x = _recompose(w, banks, banks)
end

%% [forward, backward] = build_dtcwt(first, later, scales)
% Needs `import "multirestransforms.q"`. `dtcwt2d` and `idtcwt2d` as functions of one argument.
%
%     > import "multirestransforms.q"
%     > [forward, backward] = build_dtcwt(filtercoeff_farras, filtercoeff_dualfilt, 2)
%     > w = forward(eye(8))
%     > print numel(lincell(w)), max(abs(backward(w) - eye(8))) < 1e-5
%     28 1
function [forward, backward] = build_dtcwt(first, later, scales)
    trees = _dual_trees(first, later, scales)
    forward = x -> _dtcwt2d(x, trees)
    backward = w -> _idtcwt2d(w, trees)
end

function [forward, backward] = build_stp(...arguments)
    error("`build_stp`, Quasar's steerable pyramid, is not part of qc; `build_dtcwt` has six orientations")
end

function [forward, backward] = build_energyweighted_dst2d(...arguments)
    error("`build_energyweighted_dst2d`, Quasar's shearlet transform, is not part of qc; " +
          "`build_dtcwt` has six orientations")
end
