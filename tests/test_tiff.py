"""volread, imread and volwrite of TIFF and PNG files, against tifffile, Pillow and files made by hand."""

import itertools
import re
import struct
import zlib
from dataclasses import dataclass

import numpy as np
import pytest
import tifffile
from PIL import Image

GREY = {"photometric": "minisblack"}
PLAIN = {"metadata": None, **GREY}
THRESHOLDS = pytest.mark.parametrize("env", [{}, {"QC_SMALL_THRESHOLDS": "1"}], ids=["usual", "small"])


def noise(shape, kind="u2", limit=None):
    random = np.random.default_rng(len(shape))
    if np.dtype(kind).kind in "fc":
        values = random.normal(0, 300, shape)
        return (values + 1j * values[::-1] if np.dtype(kind).kind == "c" else values).astype(kind)
    return random.integers(
        max(np.iinfo(kind).min, -(2**40)), limit or min(np.iinfo(kind).max, 2**40), shape, kind
    )


@dataclass
class Result:
    values: np.ndarray | None = None
    axes: str = ""
    spacing: np.ndarray | None = None
    unit: str = ""
    message: str = ""  # Of the error or the warning.


CALLS = {
    "volread": '[x, i] = volread("{0}", "double"); save("{0}.npy", x); save("{0}.spacing.npy", i.spacing); '
    "print i.axes, i.unit",
    "imread": 'save("{0}.npy", imread("{0}", "double")); print ""',
    "pages": 'c = imread("{0}", "double", "pages"); x = zeros(numel(c), numel(c[0])); '
    'for k = 0..numel(c)-1; x[k, :] = reshape(c[k], [numel(c[k])]); end; save("{0}.npy", x); print ""',
}


def read_all(qc, call="volread", env=None):
    """Reads each file of the folder on a line of its own, since a place warns only once."""
    paths = sorted(path for path in qc.folder.iterdir() if path.suffix.lower() in (".tif", ".png", ".lsm"))
    lines = [f'try; {CALLS[call].format(path.name)}; catch e; print "!", e; end' for path in paths]
    run = qc.script("\n".join(lines), device="reference", env=env)
    warnings = dict(re.findall(r"script.q:(\d+):\d+: warning: (.*)", run.stderr))
    results = {}
    for line, (path, printed) in enumerate(zip(paths, run.stdout.splitlines(), strict=True), 1):
        result = results[path.name.split(".")[0]] = Result(message=warnings.get(str(line), ""))
        if printed.startswith("!"):
            assert path.name in printed
            result.message = printed
            continue
        result.values = np.load(f"{path}.npy")
        if call == "volread":
            result.axes, _, result.unit = printed.partition(" ")
            result.spacing = np.load(f"{path}.spacing.npy")
    return results


class Files:
    """Makes files, and notes what reading each must give. `says` matches its warning or error."""

    def __init__(self, qc):
        self.qc = qc
        self.wanted = {}

    def expect(self, name, values, axes="", spacing=None, unit="", says=None, suffix=".tif"):
        self.wanted[name] = (values, axes, spacing, unit, says)
        return self.qc.folder / (name + suffix)

    def add(self, name, values, axes="", spacing=None, unit="", says=None, **options):
        path = self.expect(name, values, axes, spacing, unit, says)
        tifffile.imwrite(path, values, **options)
        return path

    def refuse(self, name, says, values=None, **options):
        path = self.expect(name, None, says=says)
        if values is not None:
            tifffile.imwrite(path, values, **options)
        return path

    def check(self, call="volread", env=None):
        results = read_all(self.qc, call, env)
        for name, (values, axes, spacing, unit, says) in self.wanted.items():
            got = results[name]
            assert re.search(says or "^$", got.message), (name, got.message)
            if values is None:
                assert got.values is None, name
                continue
            expected = np.reshape(values, (len(values), -1)) if call == "pages" else np.asarray(values)
            assert got.values is not None and got.values.shape == expected.shape, (name, got.message)
            np.testing.assert_array_equal(got.values, expected, name)
            if call == "volread":
                assert (got.axes, got.unit) == (axes, unit), name
                np.testing.assert_allclose(got.spacing, spacing or [1] * len(axes), 1e-6, err_msg=name)


@pytest.fixture
def files(qc):
    return Files(qc)


def by_hand(*pages):
    """A little-endian TIFF of (strips, tags), each directory before its data. A tag is bytes or longs."""
    file = bytearray(b"II*\0\x08\0\0\0")
    for number, (strips, given) in enumerate(pages):
        tags = {262: 1, 273: [0] * len(strips), 279: [len(strip) for strip in strips]} | given
        start = len(file) + 6 + 12 * len(tags)

        def pack(value):
            return value if isinstance(value, bytes) else np.array(value, "<u4").tobytes()

        first = start + sum(len(pack(value)) for value in tags.values())
        if 273 not in given:
            tags[273] = list(itertools.accumulate(map(len, strips[:-1]), initial=first))
        file += struct.pack("<H", len(tags))
        for tag, value in sorted(tags.items()):
            data = pack(value)
            kind, count = (
                (2 if tag == 270 else 1, len(data)) if isinstance(value, bytes) else (4, len(data) // 4)
            )
            file += struct.pack("<HHI4s", tag, kind, count, data if len(data) <= 4 else pack(start))
            start += len(data)
        file += pack(first + sum(map(len, strips)) if number + 1 < len(pages) else 0)
        file += b"".join(pack(tags[tag]) for tag in sorted(tags)) + b"".join(strips)
    return bytes(file)


def overwrite(path, tag, change, page=0):
    with tifffile.TiffFile(path, mode="r+") as file:
        entry = file.pages[page].tags[tag]
        entry.overwrite(change(entry.value))


@THRESHOLDS
def test_volread_gives_the_samples_of_every_layout(files, env):
    kinds = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]
    for kind, order in itertools.product(kinds, "<>"):
        files.add(f"{kind}{ord(order)}", noise((2, 5, 7), kind), "ZYX", byteorder=order, **PLAIN)
    cuts = [{}, {"rowsperstrip": 7}, {"tile": (16, 32)}]
    codings = [
        {},
        {"compression": "lzw", "predictor": True, "byteorder": ">"},
        {"compression": "zstd", "bigtiff": True},
    ]
    for number, (cut, coding) in enumerate(itertools.product(cuts, codings)):
        options = {"metadata": None, **cut, **coding}
        planar = {"photometric": "rgb", "planarconfig": "separate", **options}
        files.add(f"chunky{number}", noise((2, 19, 37, 3), "f4"), "ZYXS", photometric="rgb", **options)
        files.add(f"planar{number}", noise((2, 3, 19, 37)), "ZSYX", **planar)
        files.add(f"deep{number}", noise((5, 19, 37)), "ZYX", volumetric=True, **GREY, **options)
        files.add(f"deep_planar{number}", noise((3, 2, 19, 37)), "SZYX", volumetric=True, **planar)
    for compression in (None, "zlib", "packbits", "lzma"):
        cubes = {"volumetric": True, "tile": (2, 16, 16), "compression": compression}
        files.add(f"cubes_{compression}", noise((5, 19, 37)), "ZYX", **cubes, **PLAIN)
    files.add("bits", noise((2, 5, 11), "u1", 2).astype(bool), "ZYX", **PLAIN)
    mixed = noise((3, 5, 7))
    with tifffile.TiffWriter(files.expect("mixed", mixed, "ZYX")) as file:
        for page, options in zip(mixed, [{}, {"compression": "zlib"}, {"rowsperstrip": 2}], strict=True):
            file.write(page, **options, **PLAIN)
    files.add("white", noise((5, 7), "f4"), "YX", photometric="miniswhite")
    files.add("palette", noise((5, 7), "u1"), "YX", colormap=noise((3, 256)))
    files.add("inks", noise((5, 7, 4), "u1"), "YXS", photometric="separated")
    smooth = np.indices((40, 48)).sum(0)[..., None].astype("u1") * np.uint8([1, 2, 3])
    for name, cut in {"jpeg_strips": {"rowsperstrip": 16}, "jpeg_tiles": {"tile": (32, 32)}}.items():
        path = files.add(name, smooth, compression="jpeg", **cut)
        files.expect(name, tifffile.imread(path), "YXS")
    files.check(env=env)


def test_volread_unpacks_odd_samples(files):
    cases = {
        "two": (2, 1, b"\x1b", [0, 1, 2, 3]),
        "four": (4, 1, b"\x1f\x70", [1, 15, 7]),
        "twelve": (12, 1, b"\xab\xcd\xef", [0xABC, 0xDEF]),
        "signed_twelve": (12, 2, b"\xff\xe0\x05", [-2, 5]),
        "three_bytes": (24, 1, b"\1\2\3\xff\xff\xff", [0x030201, 0xFFFFFF]),
        "signed_three_bytes": (24, 2, b"\xfe\xff\xff\5\0\0", [-2, 5]),
        "float24": (24, 3, b"\0\x80\x3f\0\0\xc0\0\0\x7f", [1.5, -2, np.inf]),
        "complex_ints": (32, 5, struct.pack("<4h", 1, -2, -3, 4), [1 - 2j, -3 + 4j]),
    }
    for name, (bits, kind, row, values) in cases.items():
        page = ([row * 2], {256: len(values), 257: 2, 258: bits, 339: kind})
        files.expect(name, [values] * 2, "YX").write_bytes(by_hand(page))
    halves = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
    files.add("all_halves", halves, "YX")
    for name, tags in {"no_size": {279: 0}, "size_in_pixels": {279: 2}}.items():
        page = ([b"\1\0\2\0"], {256: 2, 257: 1, 258: 16} | tags)
        files.expect(name, [[1, 2]], "YX").write_bytes(by_hand(page))
    files.expect("low_bit_first", [[1, 0]], "YX").write_bytes(by_hand(([b"\1"], {256: 2, 257: 1, 266: 2})))
    files.check()


def test_volread_follows_imagej(files):
    x = noise((2, 3, 4, 5, 6))
    lengths = {"axes": "TZCYX", "spacing": 1.5, "unit": "micron", "finterval": 2.5}
    for order, truncate in itertools.product("<>", (False, True)):
        options = {
            "imagej": True,
            "metadata": lengths,
            "resolution": (4, 2),
            "byteorder": order,
            "truncate": truncate,
        }
        files.add(f"hyper{ord(order)}{truncate}", x, "TZCYX", [2.5, 1.5, 1, 0.5, 0.25], "um", **options)
    files.add("rgb", noise((2, 5, 6, 3), "u1"), "TYXS", imagej=True, metadata={"axes": "TYXS"})
    files.add("rgb_channels", noise((3, 5, 6, 3), "u1"), "CYXS", imagej=True)
    # ImageJ's 48-bit RGB, and any colours from Bio-Formats, count their samples as images.
    for name, values, axes, text in [
        ("rgb48", noise((5, 6, 3)), "YXS", "1.54f images=3 channels=3 mode=composite"),
        ("converted", noise((2, 5, 6, 3), "u1"), "ZYXS", " images=6 channels=3 slices=2 frames=1"),
        ("converted_planes", noise((3, 5, 6)), "SYX", " images=3 channels=3 slices=1 frames=1"),
    ]:
        description = "ImageJ=" + text.replace(" ", "\n")
        files.add(name, values, axes, description=description, metadata=None, photometric="rgb")

    def described(name, values, text, *wanted, **options):
        description = b"ImageJ=1.54f\n" + text.replace(b" ", b"\n")
        files.add(name, values, *wanted, description=description, resolution=(2, 2), **PLAIN, **options)

    described("escape", x[0, 0], rb"images=4 unit=\u00B5m spacing=-3", "ZYX", [3, 0.5, 0.5], "um")
    described("inch", x[0, 0, 0], b"unit=inch", "YX", [12.7, 12.7], "mm")
    described(
        "mixed", x[0, 0], b"images=4 slices=4 unit=um zunit=nm spacing=200", "ZYX", [0.2, 0.5, 0.5], "um"
    )
    described("tagged", x[0, 0], b"images=4 spacing=3", "ZYX", [30, 5, 5], "mm", resolutionunit=3)
    described("zeros", x[0, 0], b"images=4 channels=0 slices=0 frames=4", "TYX", [1, 0.5, 0.5])
    described("minutes", x[0, 0], b"images=4 frames=4 finterval=2 tunit=min", "TYX", [120, 0.5, 0.5])
    described(
        "order",
        x[0],
        b"images=12 slices=4 channels=3 order=zct",
        "CZYX",
        [1, 1, 0.5, 0.5],
        compression="zlib",
    )
    described("appended", x[0, 0], b"images=3 channels=3", "ZYX", None, "", "4 pages where .* claims 3")
    described("taken_out", x[0, 0, 0], b"images=3", "YX", None, "", "claims 3", compression="zlib")
    files.check()


def test_volread_gives_tifffiles_shapes(files):
    files.add("four", noise((2, 3, 5, 6)), "ZCYX", **GREY)
    files.add("five", noise((2, 3, 2, 5, 6)), "TZCYX", truncate=True, **GREY)
    files.add("six", noise((2, 2, 2, 2, 5, 6)), "TZCSYX", **GREY)
    files.add("named", noise((5, 6, 2)), "YXC", metadata={"axes": "YXC"}, **GREY)
    files.add("foreign", noise((2, 3, 5, 6)), "TZYX", metadata={"axes": "TEYX"}, **GREY)
    files.add("small_letters", noise((2, 5, 6)), "TYX", metadata={"axes": "tyx"}, **GREY)
    files.add("old", noise((2, 3, 5, 6)), "ZCYX", description="shape=(2,3,5,6)", **PLAIN)
    files.add("microns", noise((5, 6)), "YX", [0.5, 0.25], "um", resolution=(4, 2), resolutionunit=5)
    files.add("second_description", noise((2, 3, 5, 6)), "ZCYX", description="cells", **GREY)
    files.add(
        "centimetres", noise((5, 6)), "YX", [0.02, 0.01], "mm", resolution=(1000, 500), resolutionunit=3
    )
    files.add("inches", noise((5, 6)), "YX", resolution=(72, 72))
    x = noise((3, 5, 6))
    tifffile.imwrite(files.expect("ones", x, "ZYX"), x.reshape(1, 3, 1, 5, 6, 1), **GREY)
    for page in x:
        tifffile.imwrite(files.expect("appended", x, "ZYX"), page, append=True)
    with tifffile.TiffWriter(files.expect("two_runs", x[:2], "ZYX", says="several stacks")) as file:
        file.write(x[:2], truncate=True, **GREY)
        file.write(x[1:], truncate=True, **GREY)
    with tifffile.TiffWriter(files.expect("sizes", x[:2], "ZYX", says="only 2 of its 3 pages")) as file:
        for page in (x[0], x[2, :3], x[1]):
            file.write(page, **PLAIN)
    files.refuse("seven", "7 dimensions", noise((2,) * 7), **GREY)
    files.check()


def ome(entries, sizes='SizeZ="3" SizeC="1" SizeT="1"', root=""):
    pixels = f'<o:Pixels DimensionOrder="XYZCT" SizeX="6" SizeY="5" {sizes}>{entries}</o:Pixels>'
    namespace = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<o:OME xmlns:o="{namespace}" {root}><o:Image>{pixels}</o:Image></o:OME>'


def test_volread_follows_ome(files):
    x = noise((2, 3, 4, 5, 6))
    lengths = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 1500, "PhysicalSizeZUnit": "nm"}
    lengths |= {"TimeIncrement": 40, "TimeIncrementUnit": "ms"}
    for order in map("".join, itertools.permutations("TZC")):
        spacing = [{"T": 0.04, "Z": 1.5, "C": 1}[name] for name in order] + [0.5, 0.25]
        files.add(
            order, x, order + "YX", spacing, "um", ome=True, metadata={"axes": order + "YX"} | lengths, **GREY
        )
    files.add("chunky", noise((2, 5, 6, 3)), "CYXS", ome=True, photometric="rgb", metadata={"axes": "CYXS"})
    files.add("planar", noise((2, 3, 5, 6)), "TSYX", ome=True, photometric="rgb", metadata={"axes": "TSYX"})
    z = x[0, :, 0]
    with tifffile.TiffWriter(files.expect("pyramid", z, "ZYX"), ome=True) as file:
        file.write(z, subifds=1, metadata={"axes": "ZYX"}, **GREY)
        file.write(z[:, ::2, ::2], subfiletype=1, **GREY)
    with tifffile.TiffWriter(
        files.expect("images", z, "ZYX", says="only 3 of its 6 pages"), ome=True
    ) as file:
        for image in (z, z + 1):
            file.write(image, metadata={"axes": "ZYX"}, **GREY)
    shuffled = "".join(f'<o:TiffData IFD="{k}" FirstZ="{(k + 1) % 3}"/>' for k in range(3))
    tifffile.imwrite(files.expect("shuffled", z[[2, 0, 1]], "ZYX"), z, description=ome(shuffled), **PLAIN)
    files.add("unlisted", z, "ZYX", description=ome("<o:TiffData/>"), **PLAIN)
    files.add("malformed", z, "ZYX", says="malformed", description=ome("<o:TiffData>"), **PLAIN)
    files.refuse("gap", "lacks page 2", z, description=ome('<o:TiffData PlaneCount="2"/>'), **PLAIN)
    files.refuse("claims", "claims 2000000000 pages", z, description=ome("", 'SizeZ="2000000000"'), **PLAIN)
    files.check()


def test_volread_joins_an_ome_set_or_names_what_is_missing(files):
    z = noise((3, 5, 6))

    def entries(stem):
        entry = '<o:TiffData FirstZ="{0}" IFD="0"><o:UUID FileName="{1}{0}.tif">urn:{0}</o:UUID></o:TiffData>'
        return "".join(entry.format(k, stem) for k in range(3))

    (files.qc.folder / "set.companion.ome").write_text(ome(entries("bare")))
    for k in range(3):
        text = ome(entries("whole"), root=f'UUID="urn:{k}"')
        tifffile.imwrite(files.expect(f"whole{k}", z, "ZYX"), z[k], description=text, **PLAIN)
        link = f'<OME UUID="urn:{k}"><BinaryOnly MetadataFile="set.companion.ome"/></OME>'
        tifffile.imwrite(files.expect(f"bare{k}", z, "ZYX"), z[k], description=link, **PLAIN)
    tifffile.imwrite(files.expect("renamed", z, "ZYX"), z[2], description=text, **PLAIN)
    files.refuse("lost0", "lost1.tif.*No such file", z[0], description=ome(entries("lost")), **PLAIN)
    files.check()


def test_volread_follows_zeiss_and_metamorph(files):
    x = noise((2, 3, 2, 5, 6))
    record = struct.pack(
        "<10i6dH22xd", 0x400494C, 120, 6, 5, 3, 2, 2, 2, 1, 1, 1e-7, 2e-7, 3e-6, 0, 0, 0, 6, 4.5
    )
    for name, pack in {"raw": bytes, "packed": zlib.compress}.items():
        tags = {
            256: 6,
            257: 5,
            258: [16, 16],
            259: 1 if name == "raw" else 8,
            262: 2,
            277: 2,
            279: [60, 60],
            284: 2,
        }
        pages = []
        for page in x.reshape(6, 2, 5, 6):
            pages.append(
                ([pack(plane.tobytes()) for plane in page], tags | ({} if pages else {34412: record}))
            )
            pages.append(([b"\7"], {254: 1, 256: 1, 257: 1, 258: 8}))
        # The two depths are called shorts, which would fit their entry, but lie elsewhere.
        data = by_hand(*pages).replace(struct.pack("<HHI", 258, 4, 2), struct.pack("<HHI", 258, 3, 2))
        data = data.replace(struct.pack("<II", 16, 16), struct.pack("<HHI", 16, 16, 0))
        files.expect(name, x, "TZCYX", [4.5, 3, 1, 0.2, 0.1], "um", suffix=".lsm").write_bytes(data)
    tags = {256: 6, 257: 5, 258: 16, 279: 60, 33629: [1, 1]}
    files.expect("stk", x[0, 0], "ZYX").write_bytes(by_hand(([x[0, 0].tobytes()], tags)))
    files.check()


@pytest.mark.parametrize("call", CALLS)
def test_thumbnails_masks_and_omitted_blocks_are_no_data(files, call):
    x = noise((32, 32))

    def expect(name, image):
        return files.expect(name, [image] if call == "pages" else image, "YX")

    with tifffile.TiffWriter(expect("thumbnail", x)) as file:
        file.write(x[::4, ::4], subfiletype=1, **PLAIN)
        file.write(x > 99, subfiletype=4, photometric="mask", metadata=None)
        file.write(x, **PLAIN)
        file.write(x > 99, subfiletype=4, photometric="mask", metadata=None)
    with tifffile.TiffWriter(expect("below_thumbnail", x)) as file:
        file.write(x[::4, ::4], subfiletype=1, subifds=1, **PLAIN)
        file.write(x, **PLAIN)
    tifffile.imwrite(expect("only_thumbnail", x), x, subfiletype=1, **PLAIN)
    gap = x * (np.arange(32) < 16)[:, None]
    for compression, (kind, cut) in itertools.product(
        (None, "zlib"), {"Tile": {"tile": (16, 32)}, "Strip": {"rowsperstrip": 16}}.items()
    ):
        path = expect(f"{kind}_{compression}", gap)
        tifffile.imwrite(path, x, compression=compression, **cut)
        for tag in ("Offsets", "ByteCounts"):
            overwrite(path, kind + tag, lambda values: (values[0], 0))
    files.check(call)


@pytest.mark.parametrize("call", ["imread", "pages"])
def test_imread_gives_all_pages_or_warns(files, call):
    x = noise((4, 19, 21))
    rgb = noise((3, 2, 19, 21))
    stacks = {
        "run": (x, x, {"imagej": True, "truncate": True, "byteorder": ">"}),
        "shaped_run": (x, x, {"truncate": True, **GREY}),
        "cubes": (x, x, {"volumetric": True, "tile": (2, 16, 16), "compression": "zlib", **PLAIN}),
        "planar": (
            rgb,
            np.moveaxis(rgb, 0, -1),
            {"volumetric": True, "photometric": "rgb", "planarconfig": 2},
        ),
    }
    for name, (stored, pages, options) in stacks.items():
        path = (
            files.expect(name, pages)
            if call == "pages"
            else files.expect(name, pages[0], says="first page of")
        )
        tifffile.imwrite(path, stored, **options)
    files.check(call)


def test_imread_makes_no_wrong_picture(files):
    def page(name, says, samples, tags, bits=8):
        tags = {256: 1, 257: 1, 258: bits, 277: samples} | tags
        files.refuse(name, says).write_bytes(by_hand(([bytes(samples * 4)], tags)))

    page("icc_lab", "ICC Lab", 3, {262: 9})
    page("itu_lab", "ITU Lab", 3, {262: 10})
    page("six_inks", "inks other than", 6, {262: 5})
    page("two_inks", "inks other than", 2, {262: 5})
    page("other_inks", "inks other than", 4, {262: 5, 332: 2})
    page("deep_inks", "CMYK samples", 4, {262: 5}, 12)
    page("deep_ycbcr", "layout of YCbCr", 3, {262: 6}, 16)
    page("omitted_ycbcr", "layout of YCbCr", 3, {262: 6, 273: 0, 279: 0})
    page("complex", "complex", 1, {339: 5}, 32)
    files.add("float_white", np.float32([[396.8, 12.8]]), says="no white", photometric="miniswhite")
    tifffile.imwrite(files.expect("signed_white", [[-6, 2]]), np.int16([[5, -3]]), photometric="miniswhite")
    spot = ([bytes([255, 0, 0, 0, 9])], {256: 1, 257: 1, 258: 8, 262: 5, 277: 5, 338: 0})
    files.expect("spot", [[[0, 255, 255, 9]]], says="first four inks").write_bytes(by_hand(spot))
    mosaic = ([b"\1\2"], {256: 2, 257: 1, 258: 8, 262: 32803})
    files.expect("mosaic", [[1, 2]], says="does not interpret").write_bytes(by_hand(mosaic))
    files.check("imread")


@pytest.mark.parametrize("call", ["volread", "pages"])
def test_refuses_a_broken_tiff(files, call):
    x = noise((4, 15, 16))
    for name, options in {"run": {"imagej": True, "truncate": True}, "chain": PLAIN}.items():
        path = files.refuse(name, "truncated", x, **options)
        path.write_bytes(path.read_bytes()[:1500])
    small = {256: 4, 257: 2, 258: 8}
    pages = {
        "few_strips": ("lists 1", [([bytes(8)], small | {257: 2000, 278: 2})]),
        "too_high": ("cannot hold", [([bytes(8)], small | {257: 4})] * 2),
        "too_packed": (
            "cannot hold",
            [([zlib.compress(bytes(8))], small | {256: 30000, 257: 30000, 259: 8})],
        ),
        "too_deep": ("lists 1", [([bytes(8)], small | {32997: 2**31})]),
        "bad_data": ("damaged", [([b"not deflate"], small | {259: 8})]),
        "jpeg2000": ("compression 34712", [([bytes(8)], small | {259: 34712})]),
        "predictor": ("predictor", [([b"\xf9\1"], small | {259: 32773, 317: 2})]),
    }
    for name, (says, content) in pages.items():
        files.refuse(name, says).write_bytes(by_hand(*content))
    loop = bytearray(by_hand(([bytes(8)], small)))
    loop[10 + 12 * 6] = 8
    files.refuse("loop", "form a loop").write_bytes(loop)
    if call == "volread":
        for images in (9, 10**12, 10**30):
            files.refuse(
                f"claims{images}", "description", x, description=f"ImageJ=1\nimages={images}", **PLAIN
            )
    files.check(call)


def png(rows, width, depth, interlaced):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = struct.pack(">IIBBBBB", width, 2, depth, 0, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def test_volread_gives_the_samples_of_a_png(files):
    def path(name, *wanted, **options):
        return files.expect(name, *wanted, **options, suffix=".png")

    for name, x in {
        "deep": noise((5, 7)),
        "bits": noise((5, 11), "u1", 2) > 0,
        "rgba": noise((5, 7, 4), "u1"),
    }.items():
        Image.fromarray(x).save(path(name, x, "YXS"[: x.ndim]))
    labels = noise((5, 7), "u1", 4)
    indexed = Image.fromarray(labels)
    indexed.putpalette(range(12))
    indexed.save(path("indexed", labels, "YX"), bits=2, transparency=0)
    path("nibbles", [[1, 15], [7, 0]], "YX").write_bytes(png([b"\x1f", b"\x70"], 2, 4, 0))
    path("interlaced", [[1, 2], [3, 4]], "YX").write_bytes(png([b"\1", b"\2", b"\3\4"], 2, 8, 1))
    path("claims", None, says="truncated").write_bytes(png([b"\1"], 2**24, 8, 0))
    frames = [Image.fromarray(labels), Image.fromarray(labels + 1)]
    frames[0].save(path("moving", labels, "YX", says="first frame"), save_all=True, append_images=frames[1:])
    files.check()
    assert "first frame" in qc_stderr(files.qc, 'imread("moving.png")')


def qc_stderr(qc, text, **options):
    return qc.script(text, device="reference", **options).stderr


SPACING = {"T": 2.5, "Z": 0.3, "C": 1, "Y": 0.65, "X": 0.09413445, "S": 1}
EXTENTS = {"T": 2, "Z": 5, "C": 2, "Y": 21, "X": 26, "S": 3}
WRITTEN = [
    *[("imagej", "tif", axes, "u2", "um") for axes in ("YX", "ZYX", "TYX", "CYX", "TZCYX")],
    *[("imagej", "tif", "ZYX", kind, unit) for kind, unit in (("u1", ""), ("i2", "nm"), ("f4", "angstrom"))],
    ("imagej", "tif", "TZCYXS", "u1", "mm"),
    *[("ome", "tif", "ZYX", kind, "um") for kind in ("i1", "i4", "u4", "f8", "c8")],
    *[("ome", "tif", axes, "u2", "nm") for axes in ("CZYX", "ZTCYX", "YXS", "SYX", "CTZSYX", "TZCYXS")],
    *[("ome", "OME.TIF", "ZYX", "u2", unit) for unit in ("", "mm", "angstrom")],
    *[("shaped", "tif", axes, "u2", "um") for axes in ("YXC", "XY", "XYZ", "SZYX", "ZYXT", "YZX")],
    ("shaped", "tif", "ZYX", "i8", ""),
]


def check_lengths(file, kind, axes, unit):
    if kind == "imagej":
        fields, tags = file.imagej_metadata, file.pages.first.tags
        found = {"T": fields.get("finterval"), "Z": fields.get("spacing")}
        found |= {name: np.divide(*tags[name + "Resolution"].value[::-1]) for name in "YX"}
        assert fields.get("unit", "") == unit
        assert file.series[0].dataoffset, "ImageJ needs the pages one after the other"
    elif kind == "ome":
        fields = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        found = {name: fields.get("PhysicalSize" + name) for name in "ZYX"} | {
            "T": fields.get("TimeIncrement")
        }
        assert fields["PhysicalSizeXUnit"] == {"um": "µm", "angstrom": "Å", "": "pixel"}.get(unit, unit)
    else:
        found = dict(zip(axes, file.shaped_metadata[0]["spacing"], strict=True))
    for name in set(axes) - set("CS"):
        assert found[name] == pytest.approx(SPACING[name], rel=1e-12)


@THRESHOLDS
def test_tifffile_and_volread_read_what_volwrite_wrote(qc, files, env):
    lines = []
    for number, (_, extension, axes, element, unit) in enumerate(WRITTEN):
        x, spacing = noise([EXTENTS[name] for name in axes], element), [SPACING[name] for name in axes]
        np.save(qc.folder / f"in{number}.npy", x)
        path = files.expect(str(number), x, axes, spacing, unit, suffix=f".{extension}")
        lines.append(f'i = object(); i.axes = "{axes}"; i.spacing = {spacing}; i.unit = "{unit}"')
        lines.append(f'volwrite("{path.name}", load("in{number}.npy"), i)')
    assert qc_stderr(qc, "\n".join(lines), env=env) == ""
    for number, (kind, extension, axes, element, unit) in enumerate(WRITTEN):
        x = files.wanted[str(number)][0]
        with tifffile.TiffFile(qc.folder / f"{number}.{extension}") as file:
            series = file.series[0]
            assert (series.kind, series.axes, series.dtype) == (kind, axes, element)
            np.testing.assert_array_equal(series.asarray(), x)
            check_lengths(file, kind, axes, unit)
            if x.ndim > 2 and x.nbytes > 4096:
                assert (len(file.pages) == 1 if kind == "imagej" else file.is_bigtiff) == bool(env)
    files.check()


def test_volwrite_refuses_what_ome_cannot_hold_and_keeps_the_old_file(qc):
    (qc.folder / "a.ome.tif").write_text("old")
    assert "plain .tif" in qc_stderr(qc, 'volwrite("a.ome.tif", int64(ones(2, 2)))', status=1)
    assert (qc.folder / "a.ome.tif").read_text() == "old"
