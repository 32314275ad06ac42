"""imread and imwrite against Pillow and files made by hand."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

RGB = np.random.default_rng(1).integers(0, 256, (13, 21, 3), dtype=np.uint8)
GREY = RGB[..., 0]
RGBA = np.dstack([RGB, GREY[::-1]])
DEEP = GREY.astype(np.uint16) * 251


def encoded(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def run_imread(qc, data, arguments="", **options):
    (qc.folder / "image.dat").write_bytes(data)
    return qc("-e", f'save("out.npy", imread("image.dat"{arguments}))', **options)


def imread(qc, data, arguments=""):
    assert run_imread(qc, data, arguments).stderr == ""
    return np.load(qc.folder / "out.npy")


def imwrite(qc, name, array, arguments="", **options):
    np.save(qc.folder / "in.npy", array)
    return qc("-e", f'imwrite("{name}", load("in.npy"){arguments})', **options)


def bmp(width, height, bits, compression, table, pixels):
    offset = 54 + len(table)
    header = struct.pack("<IIIIiiHHI20x", 0, 0, offset, 40, width, height, 1, bits, compression)
    return b"BM" + header + table + pixels


def tiff(pixels, width, height, bits, photometric=1, sample_format=1, channels=1):
    tags = {256: width, 257: height, 258: bits, 262: photometric, 273: 8, 277: channels}
    tags |= {279: len(pixels), 339: sample_format}
    entries = b"".join(struct.pack(">HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"MM\0*" + struct.pack(">I", 8 + len(pixels)) + pixels + struct.pack(">H", 8) + entries + bytes(4)


def png_claiming(width, height):
    good = encoded(Image.fromarray(GREY), "PNG")
    chunk = b"IHDR" + struct.pack(">II", width, height) + good[24:29]
    return good[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + good[33:]


def jpeg_claiming(width, height):
    good = encoded(Image.fromarray(GREY), "JPEG")
    at = good.index(b"\xff\xc0") + 5
    return good[:at] + struct.pack(">HH", height, width) + good[at + 4 :]


@pytest.mark.parametrize(
    ("kind", "mode", "read_as", "options"),
    [
        *[("PNG", mode, mode, {}) for mode in ("L", "LA", "RGB", "RGBA")],
        *[(kind, "1", "L", {}) for kind in ("PNG", "TIFF", "PPM")],
        *[(kind, "P", "RGB", {}) for kind in ("PNG", "TIFF", "BMP")],
        *[("BMP", mode, "RGB", {}) for mode in ("1", "L", "RGB")],
        *[("PPM", mode, mode, {}) for mode in ("L", "RGB")],
        *[("TIFF", "RGBA", "RGBA", {"compression": c}) for c in ("raw", "tiff_lzw", "tiff_adobe_deflate")],
        *[("JPEG", mode, mode, {}) for mode in ("L", "RGB")],
        *[(kind, "CMYK", "RGB", {}) for kind in ("JPEG", "TIFF")],
        ("PNG", "P", "RGB", {"transparency": 3}),
        ("TIFF", "1", "L", {"compression": "group4"}),
        ("TIFF", "YCbCr", "RGB", {"compression": "jpeg"}),
        ("JPEG", "RGB", "RGB", {"progressive": True}),
    ],
)
def test_reads_what_pillow_writes_whatever_the_name(qc, kind, mode, read_as, options):
    data = encoded(Image.fromarray(RGBA if "A" in mode else RGB).convert(mode), kind, **options)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert(read_as))
    image = imread(qc, data)
    assert image.dtype == np.float32
    rounded = kind == "JPEG" or mode in ("CMYK", "YCbCr") or (kind, mode) == ("TIFF", "P")
    np.testing.assert_allclose(image, expected, atol=2 if rounded else 0)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_turns_the_image_upright(qc, kind, orientation):
    image = Image.open(io.BytesIO(encoded(Image.fromarray(GREY), kind))).copy()
    exif = Image.Exif()
    exif[274] = orientation
    image.info["exif"] = exif.tobytes()
    data = encoded(Image.fromarray(GREY), kind, exif=exif)
    np.testing.assert_allclose(imread(qc, data), np.asarray(ImageOps.exif_transpose(image)), atol=1)


PALETTE = bytes([0, 0, 0, 0, 3, 2, 1, 0])
HAND_MADE = {
    "plain bitmap": (b"P1\n# comment\n3 1\n101", [[0, 255, 0]]),
    "plain grey, scaled": (b"P2 3 1 # comment\n 15 0 1 15", [[0, 17, 255]]),
    "header with CRLF": (b"P5\r\n2 1\r\n255\r\n\x07\x08", [[7, 8]]),
    "pixels that look like spaces": (b"P5 2 1 255\r\n ", [[10, 32]]),
    "16-bit PNM": (b"P5 1 1 65535\n\x01\x02", [[258]]),
    "top-down BMP": (bmp(1, -2, 24, 0, b"", b"\3\2\1\0\6\5\4"), [[[1, 2, 3]], [[4, 5, 6]]]),
    "fourth byte": (bmp(1, 1, 32, 0, b"", b"\3\2\1\x80"), [[[1, 2, 3]]]),
    "565": (bmp(1, 1, 16, 3, struct.pack("<III", 0xF800, 0x7E0, 31), b"\x1f\xf8"), [[[255, 0, 255]]]),
    "runs": (bmp(3, 1, 8, 1, PALETTE, b"\1\0\2\1\0\1"), [[[0, 0, 0], [1, 2, 3], [1, 2, 3]]]),
    "4-bit runs": (bmp(3, 1, 4, 2, PALETTE, b"\3\x10\0\1"), [[[1, 2, 3], [0, 0, 0], [1, 2, 3]]]),
    "signed TIFF": (tiff(struct.pack(">hh", -300, 5), 2, 1, 16, sample_format=2), [[-300, 5]]),
    "half floats": (tiff(struct.pack(">ee", -1.5, 2**-20), 2, 1, 16, sample_format=3), [[-1.5, 2**-20]]),
    "12 bits": (tiff(b"\xab\xcd\xef\0", 2, 1, 12), [[0xABC, 0xDEF]]),
    "white is zero": (tiff(b"\x1b\0", 4, 1, 2, photometric=0), [[255, 170, 85, 0]]),
}


@pytest.mark.parametrize("name", HAND_MADE)
def test_reads_hand_made_files(qc, name):
    data, expected = HAND_MADE[name]
    assert imread(qc, data).tolist() == expected


def test_keeps_the_element_type_on_request_and_warns_of_clipping(qc):
    data = encoded(Image.fromarray(DEEP), "PNG")
    kept = imread(qc, data, ', "uint16"')
    assert kept.dtype == np.uint16 and (kept == DEEP).all()
    assert 'ask for "uint16"' in run_imread(qc, data, ', "uint8"').stderr
    assert (np.load(qc.folder / "out.npy") == DEEP.clip(0, 255)).all()


def test_reads_and_writes_stacks(qc):
    pages = [Image.fromarray(GREY), Image.fromarray(RGB[:5])]
    pages[0].save(qc.folder / "stack.tif", save_all=True, append_images=pages[1:])
    script = 'c = imread("stack.tif", "pages"); print numel(c), size(c[1]); imwrite("copy.tif", c)'
    assert qc("-e", script).stdout == "2 [5,21,3]\n"
    copy = Image.open(qc.folder / "copy.tif")
    for number, page in enumerate(pages):
        copy.seek(number)
        assert copy.tobytes() == page.tobytes()


@pytest.mark.parametrize(
    ("name", "array", "arguments"),
    [
        *[(f"a.{extension}", GREY, "") for extension in ("png", "tif", "bmp", "pgm")],
        *[(f"a.{extension}", RGB, "") for extension in ("PNG", "tiff", "bmp", "ppm")],
        *[(f"a.{extension}", RGBA, "") for extension in ("png", "tif", "bmp")],
        *[(f"a.{extension}", DEEP, ', "uint16"') for extension in ("png", "tif", "pgm")],
        ("a.tif", (GREY / -7).astype(np.float32), ', "single"'),
        ("a.pbm", GREY > 99, ""),
    ],
)
def test_pillow_reads_what_is_written(qc, name, array, arguments):
    imwrite(qc, name, array.astype(np.float32), arguments)
    np.testing.assert_array_equal(np.asarray(Image.open(qc.folder / name)), array)


@pytest.mark.parametrize("shape", [(1, 1), (700, 301), (3, 70_000)])
@pytest.mark.parametrize("kind", ["uint8", "uint16"])
def test_a_png_of_noise_is_whole_however_many_chunks_it_takes(qc, shape, kind):
    noise = np.random.default_rng(1).integers(0, np.iinfo(kind).max, shape, kind)
    imwrite(qc, "a.png", noise.astype(np.float32), f', "{kind}"')
    np.testing.assert_array_equal(np.asarray(Image.open(qc.folder / "a.png")), noise)
    np.testing.assert_array_equal(imread(qc, (qc.folder / "a.png").read_bytes()), noise)


def test_writes_a_close_jpeg(qc):
    imwrite(qc, "a.jpg", RGB)
    assert np.abs(np.asarray(Image.open(qc.folder / "a.jpg"), int) - RGB).mean() < 5


def test_writing_rounds_and_saturates(qc):
    imwrite(qc, "a.png", np.float32([-5, 0.49999997, 0.5, 2.5, 254.5, 1e20, np.nan, np.inf]))
    assert np.asarray(Image.open(qc.folder / "a.png")).tolist() == [[0, 0, 1, 3, 255, 255, 0, 255]]


@pytest.mark.parametrize(
    ("name", "array", "arguments", "cause"),
    [
        ("a.gif", GREY, "", "extension must be"),
        ("a.jpg", RGBA, "", "has 4 channels"),
        ("a.png", GREY, ', "single"', "cannot hold single samples"),
        ("a.png", GREY[:0], "", "no pixels"),
        ("a.png", GREY * 1j, "", "complex"),
    ],
)
def test_refuses_what_a_format_cannot_hold(qc, name, array, arguments, cause):
    assert cause in imwrite(qc, name, array, arguments, status=1).stderr
    assert not (qc.folder / name).exists()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP", "PPM"])
def test_refuses_truncated_files(qc, kind):
    data = encoded(Image.fromarray(RGB), kind)
    for length in (0, 9, 40, len(data) // 2, len(data) - 20):
        assert 'error: cannot read "image.dat": ' in run_imread(qc, data[:length], status=1).stderr


def test_reads_a_jpeg_that_lacks_only_its_end_marker(qc):
    data = encoded(Image.fromarray(RGB), "JPEG")
    np.testing.assert_array_equal(imread(qc, data[:-2]), imread(qc, data))


CLAIMS = {
    "png": png_claiming,
    "jpeg": jpeg_claiming,
    "tiff": lambda width, height: tiff(bytes(8), width, height, 8),
    "bmp": lambda width, height: bmp(width, height, 24, 0, b"", bytes(8)),
    "rle": lambda width, height: bmp(width, height, 8, 1, PALETTE, b"\0\1"),
    "pnm": lambda width, height: b"P5 %d %d 255\n12345678" % (width, height),
}


@pytest.mark.parametrize("kind", CLAIMS)
def test_refuses_a_false_size(qc, kind):
    assert "1073741824 pixels" in run_imread(qc, CLAIMS[kind](60000, 60000), status=1).stderr
    assert 'cannot read "image.dat"' in run_imread(qc, CLAIMS[kind](20000, 20000), status=1).stderr
