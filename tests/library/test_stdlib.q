% Run by `qc test`. The expected values are worked out by hand.

ramp = [[1.0, 2, 3], [4, 5, 6]]

function [] = test_cumsum_runs_along_either_dimension()
    assert_close(cumsum(ramp, 0), [[1, 2, 3], [5, 7, 9]])
    assert_close(cumsum(ramp, 1), [[1, 3, 6], [4, 9, 15]])
end

function [] = test_circshift_wraps_round()
    assert(circshift([1, 2, 3, 4], 1) == [4, 1, 2, 3])
    assert(fliplr(ramp) == [[3, 2, 1], [6, 5, 4]])
end

function [] = test_statistics()
    x = [2.0, 4, 4, 4, 5, 5, 7, 9]
    assert(mean(x) == 5 && median(x) == 4.5)
    assert_close(var(x), 32 / 7)
    assert(histcounts(x, 2, [1, 9]) == [4, 4])
end

function [] = test_inverse_and_determinant()
    a = [[4.0, 7], [2, 6]]
    assert_close(det(a), 10)
    assert_close(inv(a), [[0.6, -0.7], [-0.2, 0.4]])
end

function [] = test_fourier_transform_of_a_ramp()
    spectrum = fft1([1.0, 2, 3, 4])
    assert_close(spectrum, [10, -2 + 2i, -2, -2 - 2i])
    assert_close(ifft1(spectrum), [1, 2, 3, 4])
end

function [] = test_full_convolution()
    assert_close(conv2(ramp, [[1.0, -1]]), [[1, 1, 1, -3], [4, 1, 1, -6]])
end

function [] = test_gaussian_filter_keeps_a_constant()
    assert_close(gaussian_filter(7 * ones(20, 30), 1.5, "mirror"), 7)
end

function [] = test_dilation_grows_a_point_into_the_mask()
    point = zeros(4, 4)
    point[0, 1] = 1
    assert(imdilate(point, ones(3, 3)) == [[1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
end

function [] = test_psnr_of_a_constant_error()
    assert_close(psnr(ramp + 25.5, ramp), 20)
end

function [] = test_strings_split_and_join()
    assert(strjoin(strsplit("a,b,c", ","), "-") == "a-b-c")
    assert(strtrim("  qc ") == "qc")
end
