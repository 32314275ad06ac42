% Prints the times of a wavelet transform and its inverse, and leaves the image and its bands in a folder.
import "_timing.q"
import "multirestransforms.q"

function [] = main(folder, side:int, scales:int, name)
    filters = object()
    [filters.db2, filters.db4, filters.db8] = `db2, db4, db8'
    [forward, backward] = build_dwt(filters[name], scales)
    x = rand(side, side)
    w = forward(x)
    print median_ms(() -> forward(x)), median_ms(() -> backward(w))
    keep(folder, lincell(x, backward(w), w))
end
