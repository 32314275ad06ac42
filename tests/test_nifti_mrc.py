"""volread and volwrite against nibabel and mrcfile."""

import gzip
import struct
import subprocess

import mrcfile
import nibabel
import numpy as np
import pytest
from conftest import QC
from PIL import Image
from volume_checks import check_refused, check_unreadable, pattern, volread

REAL_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
CUBE = pattern((3, 4, 5))


def nifti(values, zooms=None, units=("mm", "sec"), order="<", kind=nibabel.Nifti1Image):
    header = kind.header_class(endianness=order)
    header.set_data_dtype(values.dtype)
    image = kind(values.T, None, header)
    image.header.set_zooms((zooms or [1] * values.ndim)[::-1])
    image.header.set_xyzt_units(*units)
    return image


def patched(data, offset, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def mrc_bytes(folder, values, voxel_size=0, **fields):
    with mrcfile.new(folder / "made.mrc", values, overwrite=True) as file:
        file.voxel_size = voxel_size
        for name, value in fields.items():
            file.header[name] = value
    return (folder / "made.mrc").read_bytes()


def put(qc, files):
    for name, data in files.items():
        (qc.folder / name).write_bytes(data)
    return list(files)


def volwrite(qc, files):
    """`files` has the values, axes, spacing and unit for each name."""
    lines = []
    for name, (values, *fields) in files.items():
        np.save(qc.folder / f"{name}.npy", values)
        texts = [f'"{field}"' if isinstance(field, str) else field for field in fields]
        named = zip(["axes", "spacing", "unit"], texts, strict=False)
        lines += ["info = object()", *[f"info.{field} = {text}" for field, text in named if text]]
        lines.append(f'volwrite("{name}", load("{name}.npy"){", info" if fields else ""})')
    assert not qc.script("\n".join(lines)).stderr


def test_nifti_types_in_both_versions_and_byte_orders(qc):
    expected = {}
    for code in [*REAL_TYPES, "c8", "c16"]:
        values = pattern((2, 3, 4), code)
        if code[0] == "f":
            values[0, 0, :2] = [np.nan, -np.inf]
        for version, kind in enumerate([nibabel.Nifti1Image, nibabel.Nifti2Image]):
            for order, ending in [("<", "nii"), (">", "nii.gz")]:
                name = f"{code}-{version}.{ending}"
                nifti(values, [3, 2, 0.5], order=order, kind=kind).to_filename(qc.folder / name)
                expected[name] = values
    for name, read in volread(qc, {name: x.real.dtype for name, x in expected.items()}).items():
        read.check(expected[name], "ZYX", [3, 2, 0.5], "mm")
        assert read.values.dtype == expected[name].dtype


def test_nifti_axes_and_units(qc):
    film, vectors, rgb = pattern((2, 3, 4, 5)), pattern((3, 2, 1, 4, 5)), pattern((2, 4, 5, 3), "u1")
    colours = rgb.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0]
    cases = {
        "film.nii": (nifti(film, [250, 3, 2, 1], ("micron", "msec")), film, "TZYX", [0.25, 3, 2, 1], "um"),
        "vectors.nii": (nifti(vectors, units=(0, 0)), vectors[:, :, 0], "CTYX"),
        "line.nii": (nifti(CUBE[0, 0], [0.002], ("meter", 0)), CUBE[0, :1], "YX", [1, 2], "mm"),
        "rgb.nii": (nifti(colours), rgb, "ZYXS", None, "mm"),
    }
    for name, (image, *_) in cases.items():
        image.to_filename(qc.folder / name)
    for name, read in volread(qc, list(cases)).items():
        read.check(*cases[name][1:])


def test_nifti_as_programs_write_it(qc):
    values = pattern((5, 190, 200))  # Several batches, and several parts of a gzipped file.
    image = nifti(values, [3, 2, 0.5])
    plain = image.to_bytes()
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a remark" * 900))
    nifti(values, [3, 2, 0.5], kind=nibabel.Nifti1Pair).to_filename(qc.folder / "pair.img")
    nifti(values, [3, 2, 0.5], kind=nibabel.Nifti2Pair).to_filename(qc.folder / "packed.img.gz")
    files = {
        "extension.nii.gz": gzip.compress(image.to_bytes(), 1),
        "members.nii.gz": gzip.compress(plain[:100], 1) + gzip.compress(plain[100:], 1) + bytes(9),
        "not packed.nii.gz": plain,
        "no extension": gzip.compress(plain, 1),
        "negative pixdim.nii": patched(plain, 80, "f", -0.5),
        "no offset.nii": patched(plain, 108, "f", 0),
        "slope 0.nii": patched(plain, 112, "2f", 0, 7),
        "slope nan.nii": patched(plain, 112, "2f", np.nan, np.nan),
    }
    for read in volread(qc, [*put(qc, files), "pair.img", "pair.hdr", "packed.hdr.gz"]).values():
        read.check(values, "ZYX", [3, 2, 0.5], "mm")
    nibabel.AnalyzeImage(CUBE.T, np.diag([1, 2, 3, 1])).to_filename(qc.folder / "analyze.img")
    put(qc, {"scaled.nii": patched(plain, 112, "2f", 0.25, -1024)})
    read = volread(qc, ["analyze.img", "scaled.nii"])
    read["analyze.img"].check(CUBE, "ZYX", [3, 2, 1])
    read["scaled.nii"].check(nibabel.load(qc.folder / "scaled.nii").get_fdata().T, "ZYX", [3, 2, 0.5], "mm")


def test_a_type_that_loses_values_warns(qc):
    small = nifti(np.float32([[-0.0, 1, 255]])).to_bytes()
    put(qc, {"fits.nii": small, "wide.nii": nifti(CUBE).to_bytes(), "half.nii": patched(small, 112, "2f", 0.5, 0)})
    warnings = ['int16 samples of "wide.nii" were rounded and saturated to fit uint8', '"half.nii" were rounded']
    read = volread(qc, dict.fromkeys(["fits.nii", "wide.nii", "half.nii"], "u1"), warnings)
    np.testing.assert_array_equal(read["wide.nii"].values, CUBE.clip(0, 255))
    np.testing.assert_array_equal(read["half.nii"].values, [[0, 1, 128]])


def test_mrc_modes_in_both_byte_orders(qc):
    expected = {}
    for code in ["i1", "i2", "u2", "f2", "f4", "c8"]:
        for number, order in enumerate("<>"):
            values = expected[f"{code}-{number}.mrc"] = pattern((2, 3, 5), order + code)
            put(qc, {f"{code}-{number}.mrc": mrc_bytes(qc.folder, values, (1.5, 2, 4))})
    for name, read in volread(qc, list(expected)).items():
        read.check(expected[name], "ZYX", [4, 2, 1.5], "angstrom")


def test_mrc_as_programs_write_it(qc):
    def made(values, **fields):
        return mrc_bytes(qc.folder, values, **fields)

    plain, signed, stack = made(CUBE), pattern((3, 4, 5), "i1"), pattern((2, 3, 4, 5))
    old_bytes = made(signed, nversion=0)
    pairs, rgb, nibbles = pattern((3, 4, 5, 2)), pattern((3, 4, 5, 3), "u1"), pattern((3, 4, 6), "u1") % 16
    packed = nibbles[..., ::2] + 16 * nibbles[..., 1::2]
    wide = pattern((2, 2, 348))  # Starts as a NIfTI header does.
    cases = {
        "extended.st": (patched(plain[:1024], 92, "i", 13) + bytes(13) + plain[1024:], CUBE, "ZYX"),
        "no stamps.rec": (patched(made(CUBE.astype(">i2")), 208, "2i", 0, 0), CUBE, "ZYX"),
        "emd.map.gz": (gzip.compress(plain), CUBE, "ZYX"),
        "no extension": (made(wide), wide, "ZYX"),
        "imod.mrc": (patched(old_bytes, 152, "2i", 1146047817, 0), signed.view("u1"), "ZYX"),
        "imod signed.mrc": (patched(old_bytes, 152, "2i", 1146047817, 1), signed, "ZYX"),
        "old unsigned.mrc": (patched(old_bytes, 76, "2f", 0, 255), signed.view("u1"), "ZYX"),
        "old signed.mrc": (old_bytes, signed, "ZYX"),
        "image.mrc": (made(CUBE[0]), CUBE[0], "YX"),
        "stack.mrc": (made(stack, voxel_size=(1, 2, 3)), stack, "TZYX", [1, 3, 2, 1], "angstrom"),
        "turned.map": (made(CUBE, voxel_size=(1, 2, 3), mapc=3, mapr=1, maps=2), CUBE, "ZYX", [2, 1, 3], "angstrom"),
        "3.mrc": (made(CUBE, mode=3)[:1024] + pairs.tobytes(), pairs @ [1, 1j], "ZYX"),
        "16.mrc": (made(CUBE, mode=16)[:1024] + rgb.tobytes(), rgb, "ZYXS"),
        "101.mrc": (made(CUBE, mode=101)[:1024] + packed.tobytes(), nibbles[..., :5], "ZYX"),
    }
    for name, read in volread(qc, put(qc, {name: case[0] for name, case in cases.items()})).items():
        read.check(*cases[name][1:])


def test_pictures_are_read_as_imread_does(qc):
    rgb = pattern((4, 5, 3), "u1")
    Image.fromarray(rgb).save(qc.folder / "a.bmp")
    Image.fromarray(rgb[..., 0]).save(qc.folder / "a.pgm")
    Image.new("L", (5, 4), 77).save(qc.folder / "a.jpg")
    read = volread(qc, ["a.bmp", "a.pgm", "a.jpg"])
    read["a.bmp"].check(rgb, "YXS")
    read["a.pgm"].check(rgb[..., 0], "YX")
    read["a.jpg"].check(np.full((4, 5), 77), "YX")


def test_a_pipe_is_read(qc):
    data = gzip.compress(nifti(CUBE).to_bytes())
    run = subprocess.run([QC, "-e", 'print volread("/dev/stdin")[2, 3, 4]'], input=data, capture_output=True)
    assert int(run.stdout) == CUBE[2, 3, 4]


def test_broken_files_are_refused(qc):
    nii, mrc = nifti(CUBE).to_bytes(), mrc_bytes(qc.folder, CUBE)
    packed, huge = gzip.compress(nii), patched(nii, 42, "3h", 30000, 30000, 30000)
    cases = {
        "empty.nii": (b"", "empty"),
        "text.nii": (b"Not found\n" * 60, "NIfTI header"),
        "text.txt": (b"Not found\n" * 60, "not a TIFF"),
        "text.gz": (gzip.compress(b"Not found"), "gzipped"),
        "head.nii": (nii[:200], "truncated"),
        "cut.nii": (nii[:-1], "truncated"),
        "cut.nii.gz": (packed[:-3], "truncated"),
        "short.nii.gz": (gzip.compress(nii[:-1]), "truncated"),
        "checksum.nii.gz": (patched(packed, len(packed) - 8, "i", 1), "damaged"),
        "huge.nii": (huge, "truncated"),
        "huge.nii.gz": (gzip.compress(huge), "truncated"),
        "rank.nii": (patched(nii, 40, "h", 9), "9 dimensions"),
        "extent.nii": (patched(nii, 44, "h", -4), "extent of -4"),
        "six.nii": (nifti(pattern((2, 1, 1, 1, 2, 2))).to_bytes(), "dimension 6"),
        "type.nii": (patched(nii, 70, "h", 1536), "FLOAT128"),
        "offset.nii": (patched(nii, 108, "f", np.nan), "start at byte"),
        "inside.nii": (patched(nii, 108, "f", 16), "inside itself"),
        "alone.hdr": (patched(nii[:348], 344, "4s", b"ni1"), '"alone.img" is missing'),
        "cut.mrc": (mrc[:-1], "truncated"),
        "huge.mrc": (patched(mrc, 0, "3i", 60000, 60000, 60000), "truncated"),
        "mode.mrc": (patched(mrc, 12, "i", 5), "mode is 5"),
        "extended.mrc": (patched(mrc, 92, "i", 2**31 - 1), "truncated"),
        "stack.mrc": (mrc_bytes(qc.folder, CUBE, ispg=401, mz=2), "no stack"),
    }
    put(qc, {name: data for name, (data, _) in cases.items()})
    check_unreadable(qc, {name: cause for name, (_, cause) in cases.items()} | {"absent.nii": "No such file"})


def test_nibabel_reads_what_is_written(qc):
    five, rgb = pattern((2, 3, 4, 5, 6)), pattern((4, 5, 3), "u1")
    files = {f"{code}.nii": (pattern((2, 3, 4), code), "ZYX", [3, 2, 1], "mm") for code in [*REAL_TYPES, "c8", "c16"]}
    files["large.nii.gz"] = (pattern((5, 190, 200)), "ZYX", [3, 2, 1], "um")
    files["long.nii"] = (pattern((2, 1, 32768), "u1"), "ZYX", [3, 2, 1], "mm")
    others = {
        "five.nii.gz": (five, "TZCYX", [0.5, 3, 1, 2, 1], "um"),
        "plain.nii": (five[0],),
        "small.nii": (CUBE, None, [30, 20, 10], "nm"),
        "rgb.nii": (rgb, "yxs"),
    }
    volwrite(qc, files | others)
    images = {name: nibabel.load(qc.folder / name) for name in files | others}
    stored = {name: np.asarray(image.dataobj).T for name, image in images.items()}
    for name, (values, _, _, unit) in files.items():
        np.testing.assert_array_equal(stored[name], values, strict=True)
        assert images[name].header.get_zooms() == (1, 2, 3)
        assert images[name].header.get_xyzt_units()[0] == unit.replace("um", "micron")
        assert isinstance(images[name], nibabel.Nifti2Image) == (name == "long.nii")
    np.testing.assert_array_equal(stored["five.nii.gz"], five.transpose(2, 0, 1, 3, 4))
    assert images["five.nii.gz"].header.get_zooms() == (1, 2, 3, 0.5, 1)
    assert images["five.nii.gz"].header.get_xyzt_units() == ("micron", "sec")
    np.testing.assert_array_equal(stored["rgb.nii"]["G"], rgb[..., 1])
    read = volread(qc, list(others))
    read["five.nii.gz"].check(*others["five.nii.gz"])
    read["plain.nii"].check(five[0], "ZCYX")
    read["small.nii"].check(CUBE, "ZYX", [0.03, 0.02, 0.01], "um")
    read["rgb.nii"].check(rgb, "YXS")


def test_mrcfile_reads_what_is_written(qc):
    four = pattern((2, 3, 4, 5))
    kept = {code: pattern((2, 30, 41), code) for code in ["i1", "i2", "u2", "f4", "c8"]}
    widened = {"u1": pattern((2, 3, 4), "u1"), "i4": np.int32(CUBE) * 9, "f8": CUBE / 4}
    files = {f"{code}.mrc": (x, "ZYX", [0.3, 0.2, 0.1], "nm") for code, x in (kept | widened).items()}
    others = {
        "image.mrc": (CUBE[0], "YX", [2, 1], "angstrom"),
        "film.mrcs": (CUBE, "TYX", [0.5, 2, 1], "angstrom"),
        "stack.map.gz": (four, "TZYX", [0.5, 3, 2, 1], "angstrom"),
        "channels.mrc": (four, "ZCYX"),
        "nan.mrc": (np.float32([[1, np.nan]]), "YX"),
    }
    volwrite(qc, files | others)
    for name, (values, *_) in files.items():
        with mrcfile.open(qc.folder / name) as file:
            np.testing.assert_array_equal(file.data, values)
            assert file.data.dtype == {"u1": "u2", "i4": "f4", "f8": "f4"}.get(name[:2], name[:2])
            assert file.is_volume() and file.voxel_size.item() == pytest.approx((1, 2, 3))
            assert name == "c8.mrc" or file.header.rms == pytest.approx(values.astype(float).std())
    np.testing.assert_array_equal(mrcfile.read(qc.folder / "channels.mrc"), four.swapaxes(0, 1))
    assert all(mrcfile.validate(qc.folder / name) for name in files | others)
    for name, read in volread(qc, list(others)).items():
        read.check(*others[name])


def test_what_cannot_be_written_leaves_the_old_file(qc):
    def with_info(fields, name="a.nii"):
        return f'info = object(); {fields}; volwrite("{name}", ones(2, 3, 4), info)'

    put(qc, {"a.nii": b"old", "a.mrc": b"old", "c.nii": nifti(pattern((2, 2), "c8")).to_bytes()})
    check_refused(
        qc,
        {
            with_info('info.axes = "YX"'): "must be 3 different letters",
            with_info('info.axes = "YYX"'): "must be 3 different letters",
            with_info('info.axes = "QYX"'): "must be 3 different letters",
            with_info('info.axes = "TZX"'): "with Y and X",
            with_info("info.spacing = [1, 2]"): "vec of 3 numbers",
            with_info("info.spacing = [1, 0, 1]"): "is 0 for Y",
            with_info("info.spacing = [nan, 1, 1]"): "is nan for Z",
            with_info('info.unit = "furlong"'): 'not "furlong"',
            with_info('info.units = "mm"'): "cannot store `info.units`",
            with_info('info.axes = "YXC"'): "end in YX",
            with_info('info.axes = "YXS"'): "cannot hold 4 colour samples",
            with_info('info.axes = "XYZ"', "a.mrc"): "end in YX",
            'volwrite("a.nii", ones(2, 2), [1, 1])': "must be an object",
            'volwrite("a.nii", zeros(0, 2))': "no elements",
            'volwrite("a.mrc", [[16777217, 0]])': "would round",
            'volwrite("a.mrc", ones(2, 2, 2, 2, 2))': "cannot hold the size",
            'volwrite("a.dcm", ones(2, 2))': "extension must be",
            'volwrite("absent/a.nii", ones(2, 2))': 'cannot write "absent/a.nii": No such',
            'volread("c.nii", "int")': "complex",
            'volread("c.nii", "pages")': "element type",
        },
    )
    assert {path.name: path.read_bytes() for path in qc.folder.glob("a.*")} == {"a.nii": b"old", "a.mrc": b"old"}
    assert not list(qc.folder.glob(".qc*"))
