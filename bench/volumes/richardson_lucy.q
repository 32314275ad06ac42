% Ten rounds of the example's deconvolution.
import "_report.q"
import "../../examples/richardson_lucy.q"

function [] = main(folder)
    volume = input(folder, 0)
    psf = input(folder, 1)
    report(folder, () -> richardson_lucy(volume, psf, 10))
end
