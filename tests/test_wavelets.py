"""The wavelet modules against PyWavelets, and against dual trees made of dense complex matrices."""

import itertools

import numpy as np
import pytest
import pywt
from conftest import ROOT

IMPORT = 'import "multirestransforms.q"\n'
PAIRS = "filtercoeff_farras, filtercoeff_dualfilt"

# The published tables, with a row for each tree.
A, B, C = 0.08838834764832, 0.69587998903400, 0.01122679215254
FARRAS = np.array([[0, -A, A, B, B, A, -A, C, C, 0], [C, C, -A, A, B, B, A, -A, 0, 0]])
QSHIFT = np.array([0.03516384, 0, -0.08832942, 0.23389032, 0.76027237, 0.58751830, 0, -0.11430184, 0, 0])
DUALFILT = np.array([QSHIFT, QSHIFT[::-1]])


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(dtype)


def results(qc, code, *flags, device="cpu", **inputs):
    """The arrays in the cell `out` that `code` leaves."""
    for name, array in inputs.items():
        np.save(qc.folder / f"{name}.npy", array)
    loads = "".join(f'{name} = load("{name}.npy")\n' for name in inputs)
    saves = """
        out = lincell(out)
        for k = 0..numel(out)-1; save(sprintf("out%d.npy", k), out[k]); end
        print numel(out)"""
    run = qc.script(IMPORT + loads + code + saves, *flags, device=device)
    assert run.stderr == ""
    return [np.load(qc.folder / f"out{k}.npy") for k in range(int(run.stdout))]


def assert_bands(got, expected, tolerance=1e-5):
    for band, want in zip(got, expected, strict=True):
        assert band.shape == want.shape
        np.testing.assert_allclose(band, want, rtol=0, atol=tolerance * max(1, np.abs(want).max()))


def energy(bands):
    return sum(np.sum(np.abs(band).astype(float) ** 2) for band in bands)


def periodised(x, name, scales):
    bands = []
    for _ in range(scales):
        x, details = pywt.dwt2(x, name, "periodization", axes=(0, 1))
        bands += details
    return [*bands, x]


def complex_matrices(n, scales):
    """For each scale, the complex low-pass and high-pass matrices, whose parts are the two trees."""
    low, matrices = [np.eye(n), np.eye(n)], []
    for pair in [FARRAS] + [DUALFILT] * (scales - 1):
        high = [None, None]
        for t, taps in enumerate(pair):
            wavelet = pywt.Wavelet(filter_bank=pywt.orthogonal_filter_bank(taps))
            low[t], high[t] = pywt.dwt(low[t], wavelet, "periodization", axis=0)
        matrices.append((low[0] + 1j * low[1], high[0] + 1j * high[1]))
    return matrices


def along_each(matrices, x):
    for d, matrix in enumerate(matrices):
        x = np.moveaxis(np.tensordot(matrix, x, (1, d)), 0, d)
    return x


def dual_tree(x, scales):
    """In the order of `lincell`."""
    bands = []
    for down, across in zip(*(complex_matrices(n, scales) for n in x.shape[:2]), strict=True):
        kinds = [(down[1], across[0]), (down[0], across[1]), (down[1], across[1])]
        first = [along_each([p.conj(), q], x) / 8**0.5 for p, q in kinds]
        second = [1j * along_each([p, q], x).conj() / 8**0.5 for p, q in kinds]
        bands += [part(z) for part in (np.real, np.imag) for z in first + second]
    parts = itertools.product((np.real, np.imag), repeat=2)
    return bands + [along_each([r(down[0]), c(across[0])], x) / 2 for r, c in parts]


def test_daubechies_filters_are_those_of_pywavelets(qc):
    names = [f"db{n}" for n in range(1, 11)] + [f"sym{n}" for n in range(4, 11)]
    got = results(qc, f"out = `{', '.join(names)}'", "--double")
    assert_bands(got, [np.array(pywt.Wavelet(name).rec_lo) for name in names], 1e-10)


def test_hilbert_pairs_have_their_moments_and_half_a_sample_of_lag(qc):
    pairs = results(qc, "out = filtercoeff_selcw", "--double")
    for (moments, degree), pair in zip(itertools.product(range(1, 6), repeat=2), pairs, strict=True):
        n = np.arange(2 * (moments + degree))
        for h in pair:
            np.testing.assert_allclose(np.correlate(h, h, "full")[n[-1] :: 2], n[::2] == 0, atol=1e-10)
            np.testing.assert_allclose([h @ ((-1) ** n * n**k) for k in range(moments)], 0, atol=1e-7)
        first, second = pair @ np.exp(-0.3j * n)
        assert abs(second - first * np.exp(-0.15j)) < 0.1 ** (degree + 1)


def test_dwt_is_that_of_pywavelets(qc, device):
    # The last bands are far shorter than the filter.
    x = noise(8, 80)
    code = "[f, b] = build_dwt(db8, 3); w = f(x); out = `w, b(w)'"
    assert_bands(results(qc, code, device=device, x=x), [*periodised(x.astype(float), "db8", 3), x])


@pytest.mark.parametrize(
    ("name", "x", "result_type"),
    [
        ("db1", noise(8, 4), np.float32),
        ("db3", noise(24, 136, 3), np.float32),
        ("sym4", (100 * noise(12, 72) + 100).astype(np.uint8), np.float32),
        ("db2", noise(8, 12) + 1j * noise(12, 8).T, np.complex64),
        ("db5", noise(512, 1032), np.float32),
    ],
    ids=["haar", "colour", "bytes", "complex", "large"],
)
def test_dwt_of_other_images(qc, name, x, result_type):
    got = results(qc, f"[f, b] = build_dwt({name}, 2); w = f(x); out = `w, b(w)'", x=x)
    assert {band.dtype for band in got} == {np.dtype(result_type)}
    assert_bands(got, [*periodised(x + np.float64(0), name, 2), x])


def test_doubles_are_reconstructed_in_full_precision(qc):
    x = noise(16, 32, dtype=np.float64)
    code = f"""[f, b] = build_dwt(db4, 2); [g, c] = build_dtcwt({PAIRS}, 3)
        out = `b(f(x)), c(g(x)), f(x)'"""
    got = results(qc, code, x=x)
    assert_bands(got[:2], [x, x], 1e-13)
    assert_bands(got[2:], periodised(x, "db4", 2), 3e-7)


def test_a_table_with_four_decimals_is_inverted_exactly(qc):
    x, taps = noise(8, 8), np.round(pywt.Wavelet("coif2").rec_lo, 4)
    got = results(qc, "[f, b] = build_dwt(h, 1); out = `b(f(x)), f(x)'", x=x, h=taps)
    assert_bands(got[:1], [x], 1e-6)
    assert_bands(got[1:], periodised(x, "coif2", 1), 1e-3)


def test_dual_tree(qc, device):
    x = noise(4, 40)
    code = f"w = dtcwt2d(x, {PAIRS}, 2); out = `idtcwt2d(w, {PAIRS}, 2), w'"
    back, *bands = results(qc, code, device=device, x=x)
    assert_bands([back, *bands], [x, *dual_tree(x, 2)])
    assert energy(bands) == pytest.approx(energy([x]), rel=1e-6)


def test_dual_tree_of_each_channel(qc):
    x = noise(16, 8, 3)
    got = results(qc, f"[f, b] = build_dtcwt({PAIRS}, 3); out = `f(x), b(f(x))'", "--check", x=x)
    assert_bands(got, [*dual_tree(x, 3), x])


@pytest.mark.parametrize(
    "transform",
    [
        "[f, b] = build_dwt(sym5, 2)",
        "[f, b] = build_dtcwt(filtercoeff_farras, complex_orthogonal_wavelet(filtercoeff_selcw[3, 1]), 2)",
        f"f = x -> dtcwt3d_untiled(x, {PAIRS}, 2); b = w -> idtcwt3d_untiled(w, {PAIRS}, 2)",
    ],
    ids=["dwt", "dual tree", "volume"],
)
def test_the_inverse_is_the_adjoint_for_bands_changed_in_place(qc, transform):
    x = noise(8, 12, 4)
    code = f"""{transform}
        w = f(x); bands = lincell(w)
        for k = 0..numel(bands)-1; bands[k][:, :, :] = randn(size(bands[k])); end
        out = `b(w), f(x), w'"""
    back, *bands = results(qc, code, x=x)
    forward, changed = bands[: len(bands) // 2], bands[len(bands) // 2 :]
    product = sum(np.sum(a * b) for a, b in zip(forward, changed, strict=True))
    assert np.sum(x * back) == pytest.approx(product, abs=1e-4)
    assert energy(forward) == pytest.approx(energy([x]), rel=1e-6)
    assert energy(changed) > 2 * energy(forward)


def test_each_band_has_its_documented_orientation_at_each_scale(qc):
    code = f"""[f, b] = build_dtcwt({PAIRS}, 3); out = cell(0)
        for j = 0..2; for c = 0..1; for k = 0..2; for r = 0..1
            w = f(zeros(64, 64)); w[j][r, c][k][2, 2] = 1; out = lincell(out, b(w))
        end; end; end; end"""
    waves = np.reshape(results(qc, code), (3, 6, 2, 64, 64))
    power = np.abs(np.fft.fft2(waves[:, :, 0] + 1j * waves[:, :, 1])) ** 2
    power /= power.sum(axis=(2, 3), keepdims=True)
    down, right = np.meshgrid(np.fft.fftfreq(64), np.fft.fftfreq(64), indexing="ij")
    # Stripes lie at right angles to their frequency. Angles are anticlockwise, with the first row on top.
    doubled = np.sum(power * np.exp(2j * np.arctan2(right, down)), axis=(2, 3))
    np.testing.assert_allclose(np.degrees(np.angle(doubled)) / 2, [[-15, -75, -45, 15, 75, 45]] * 3, atol=8)
    # Beyond the first scale, a complex wavelet has nearly all its energy in one quadrant.
    quadrants = [power[1:, :, (s * down >= 0) & (t * right >= 0)].sum(-1) for s in (1, -1) for t in (1, -1)]
    assert np.max(quadrants, axis=0).min() > 0.8


@pytest.mark.parametrize(
    ("later", "spread"), [("filtercoeff_dualfilt", 0.4), ("filtercoeff_selcw[3, 1]", 0.1)]
)
def test_the_energy_of_a_scale_depends_little_on_the_place_of_an_edge(qc, later, spread):
    code = f"""[dual, _] = build_dtcwt(filtercoeff_farras, {later}, 3); [plain, _] = build_dwt(db5, 3)
        out = cell(0)
        for shift = 0..7
            x = zeros(32, 64); x[:, 10 + shift..41 + shift] = 1
            out = lincell(out, dual(x)[2], plain(x)[2])
        end"""
    bands = np.reshape(results(qc, code), (8, 15, -1))
    dual, plain = (np.sum(part**2, axis=(1, 2)) for part in (bands[:, :12], bands[:, 12:]))
    assert np.ptp(dual) < spread * dual.mean()
    assert np.ptp(plain) > 1.4 * plain.mean()


def test_volume(qc, device):
    # The others are slow to interpret, or to compile.
    x, scales = (noise(16, 8, 24), 3) if device == "cpu" else (noise(2, 4, 20), 1)
    code = f"b = dtcwt3d_untiled(x, {PAIRS}, {scales}); out = `b, idtcwt3d_untiled(b, {PAIRS}, {scales})'"
    expected = np.zeros((4, *x.shape))
    for t, conjugated in enumerate([None, 1, 0, 2]):
        for scale in zip(*(complex_matrices(n, scales) for n in x.shape), strict=True):
            matrices = [np.vstack(m).conj() if d == conjugated else np.vstack(m) for d, m in enumerate(scale)]
            block = along_each(matrices, x).real / (4 if t == 0 else -4)
            expected[t][tuple(map(slice, block.shape))] = block
        trees = [(0, 0, 0), (1, 0, 1), (0, 1, 1), (1, 1, 0)][t]
        lows = [low.imag if tree else low.real for (low, _), tree in zip(scale, trees, strict=True)]
        expected[t][tuple(slice(n >> scales) for n in x.shape)] = along_each(lows, x) / 2
    assert_bands(results(qc, code, device=device, x=x), [*expected, x])


def test_denoising_example(qc):
    x = noise(13, 21)
    code = 'import "wavelet_denoising.q"\nout = `denoise_wavelets(x, 0, 2), denoise_wavelets(x + 9, 5, 4)\''
    kept, flattened = results(qc, code, "-I", ROOT / "examples", x=x)
    assert_bands([kept], [x])
    assert np.abs(flattened - 9).max() < 0.2


DWT = "[f, b] = build_dwt(db2, 2); w = f(ones(8, 8)); "
DUAL = f"w = dtcwt2d(ones(8, 8), {PAIRS}, 2); "


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (DWT + "f(ones(8, 10))", "divide by 4, not [8,10]; pad to [8,12]"),
        (DWT + "f(ones(8))", "takes an image, not a vec"),
        (DWT + 'f("lena.png")', "takes an image, not a value of type string"),
        (DWT + "b(lincell(w))", "a transform of 2 scales must be a cell of size [1,3]"),
        (DWT + "w[0][1] = 0; b(w)", "call for the size [4,4]; to clear a band, multiply it by 0"),
        (DUAL + f"w[1][1, 0][2] = ones(2, 3); idtcwt2d(w, {PAIRS}, 2)", "call for the size [2,2]"),
        (DUAL + f"idtcwt2d(w, {PAIRS}, 3)", "a transform of 3 scales"),
        (DWT + f"idtcwt2d(w, {PAIRS}, 2)", "must be a cell of size [2,2]"),
        ("build_dwt(db2, 0)", "from 1 to 30, not 0"),
        ("build_dwt(db2, 1.5)", "from 1 to 30, not 1.5"),
        ("build_dwt(2, db2)", "the number of scales is one number"),
        ('build_dwt("db2", 1)', "such as `db8`"),
        ("build_dwt(filtercoeff_farras, 1)", "not a mat of size [2,10]"),
        ("build_dwt([1, 3, 3, 1] / sqrt(32), 1)", "not the low-pass filter of an orthogonal wavelet"),
        ("build_dwt([1, -1] / sqrt(2), 1)", "not the low-pass filter"),
        ("build_dwt([nan, 1], 1)", "not the low-pass filter"),
        ("build_dtcwt(filtercoeff_farras, filtercoeff_selcw, 1)", "`filtercoeff_selcw[3, 1]`, not a cell"),
        (f"dtcwt3d_untiled(ones(4, 4), {PAIRS}, 1)", "takes a cube, not a mat"),
        (f"dtcwt3d_untiled(ones(4, 4, 3), {PAIRS}, 1)", "pad to [4,4,4]"),
        ("[f, b] = build_stp([8, 8], 4, 2)", "`build_stp`, Quasar's steerable pyramid, is not part of qc"),
        ("[f, b] = build_energyweighted_dst2d([8, 8], 4, 2)", "shearlet transform, is not part of qc"),
        ("_split(ones(2, 2), 2, 0, eye(2))", "`_split` is not defined"),
    ],
)
def test_errors(qc, code, message):
    error = qc.script(IMPORT + code, status=1, device="reference").stderr
    assert error.startswith("script.q:2:")
    assert message in error


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("dtcwt2d", "dtcwt.q"),
        ("filtercoeff_selcw", "dtcwt.q"),
        ("build_dwt", "multirestransforms.q"),
        ("db8", "multirestransforms.q"),
    ],
)
def test_a_missing_import_is_named(qc, name, module):
    assert f'write `import "{module}"`' in qc.script(f"x = {name}", status=1).stderr


def test_a_programs_own_names_and_files_come_first(qc):
    (qc.folder / "dtcwt.q").write_text("function y = dtcwt2d(x, a, b, n)\n y = 7\nend")
    (qc.folder / "_filter_bank.q").write_text("function y = _split(x, rank, d, bank)\n y = 8\nend")
    code = """db8 = 5
        import "multirestransforms.q"
        import "dtcwt.q"
        import "_filter_bank.q"
        [f, b] = build_dtcwt(filtercoeff_farras, filtercoeff_farras, 1)
        print db8, dtcwt2d(0, 0, 0, 0), _split(0, 0, 0, 0), numel(lincell(f(eye(2))))"""
    assert qc.script(code, device="reference").stdout == "5 7 8 16\n"


def test_private_modules_cannot_be_imported(qc):
    assert "cannot find" in qc.script('import "_daubechies.q"', status=1).stderr


def test_imports_pass_qc_check_and_work_at_the_prompt(qc):
    code = IMPORT + "[f, b] = build_dwt(db1, 1)\nprint f(ones(2, 2))[1][0, 0]\n"
    assert qc("--device", "reference", stdin=code).stdout == "2\n"
    (qc.folder / "script.q").write_text(code)
    assert qc("check", "script.q").stderr == ""
