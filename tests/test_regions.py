"""Thresholds, labels, distances, floods and region measures against SciPy and scikit-image."""

import csv
import os
import re
import shutil

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology, segmentation
from test_gpu import under_oclgrind
from test_manual import snippets


class Batch:
    """Many calls in one run of qc. Arrays go both ways as files."""

    def __init__(self, qc, device="reference"):
        self.qc, self.device, self.lines, self.expected, self.inputs = qc, device, [], [], 0

    def put(self, array):
        self.inputs += 1
        np.save(self.qc.folder / f"in{self.inputs}.npy", array)
        return f'load("in{self.inputs}.npy")'

    def equal(self, expression, expected, rtol=0):
        self.lines.append(f'save("out{len(self.expected)}.npy", {expression})')
        self.expected.append((expression, np.asarray(expected), rtol))

    def run(self, *flags, small="0"):
        self.qc.script("\n".join(self.lines), *flags, device=self.device, env={"QC_SMALL_THRESHOLDS": small})
        for k, (expression, expected, rtol) in enumerate(self.expected):
            got = np.load(self.qc.folder / f"out{k}.npy")
            assert got.shape == expected.shape, expression
            np.testing.assert_allclose(got, expected, rtol=rtol, err_msg=expression)


def maze(shape, random):
    """One corridor that branches through the whole array."""
    x, path = np.zeros(shape, bool), [np.zeros(len(shape), int)]
    x.flat[0] = True
    directions = np.concatenate([np.eye(len(shape), dtype=int), -np.eye(len(shape), dtype=int)])
    while path:
        ends = [tuple(end) for end in path[-1] + 2 * directions if all(end >= 0) and all(end < shape)]
        ends = [end for end in ends if not x[end]]
        if ends:
            end = ends[random.integers(len(ends))]
            x[tuple((path[-1] + end) // 2)] = x[end] = True
            path.append(np.array(end))
        else:
            path.pop()
    return x


def masks(shapes, random):
    for shape in shapes:
        yield from (random.random(shape) < density for density in (0, 0.03, 0.3, 0.8, 1))
        yield maze(shape, random)


def labelling(batch, shapes, random):
    for x in masks(shapes, random):
        name = batch.put(x)
        for connectivity in range(1, x.ndim + 1):
            labels, n = ndimage.label(x, ndimage.generate_binary_structure(x.ndim, connectivity))
            batch.lines.append(f"[labels, n] = bwlabel({name}, {connectivity})")
            batch.equal("labels", labels)
            batch.equal("n", n)
        batch.equal(f"imfill({name})", ndimage.binary_fill_holes(x))


def distances(batch, shapes, random):
    for x in masks(shapes, random):
        name, spacing = batch.put(x), random.uniform(0.2, 5, x.ndim)
        plain, spaced = (
            ndimage.distance_transform_edt(~x, sampling) if x.any() else np.full(x.shape, np.inf)
            for sampling in (None, spacing)
        )
        batch.equal(f"bwdist({name})", np.float32(plain))
        batch.equal(f"bwdist({name}, {batch.put(spacing)})", spaced, rtol=2e-7)


def reconstruction(batch, shapes, random, dtype="float32"):
    for shape in shapes:
        for mask in (random.integers(0, 100, shape), maze(shape, random) * random.integers(97, 100, shape)):
            for marker in (np.maximum(mask - 20, 0), mask * (random.random(shape) < 0.01)):
                # Each connectivity has kernels of its own.
                connectivity = random.integers(mask.ndim) + 1 if batch.device == "reference" else mask.ndim
                pair = f"{batch.put(marker.astype(dtype))}, {batch.put(mask.astype(dtype))}"
                near = ndimage.generate_binary_structure(mask.ndim, connectivity)
                expected = morphology.reconstruction(marker, mask, footprint=near)
                batch.equal(f"imreconstruct({pair}, {connectivity})", expected)
        mask, marker = random.random(shape) < 0.4, random.random(shape) < 0.1
        expected = ndimage.binary_propagation(marker & mask, near, mask)
        batch.equal(f"imreconstruct({batch.put(marker)}, {batch.put(mask)}, {connectivity})", expected)


def floods(batch, shapes, random, dtype="float32"):
    for shape in shapes:
        count = np.prod(shape)
        markers = np.zeros(shape, "int32")
        seeds = random.choice(count, min(count, 5), replace=False)
        markers.flat[seeds] = [7, -2, 70000, 7, 1][:count]
        mask = random.random(shape) < 0.8
        # Only the order of markers of equal height is left open, so there are none.
        for levels in (1, 4, 120):
            x = random.integers(0, levels, shape)
            x.flat[seeds] = random.permutation(5)[:count] + levels * (levels == 4)
            x = (x - 60 * (np.dtype(dtype).kind != "u")).astype(dtype)
            pair = f"{batch.put(x)}, {batch.put(markers)}"
            batch.equal(f"watershed({pair})", segmentation.watershed(x, markers))
            batch.equal(
                f"watershed({pair}, {batch.put(mask)})", segmentation.watershed(x, markers, mask=mask)
            )


def table_of(labels, image):
    rows = []
    for label in np.unique(labels[labels != 0]):
        places, values = np.argwhere(labels == label), image[labels == label].astype(float)
        box = [*places.mean(axis=0), *places.min(axis=0), *places.max(axis=0)]
        rows.append([label, len(places), *box, values.mean(), values.min(), values.max(), values.sum()])
    names = [f"{name}{d}" for name in ("centroid", "first", "last") for d in range(labels.ndim)]
    names = ["label", "area", *names, "mean", "min", "max", "sum"]
    return dict(zip(names, np.reshape(rows, (-1, len(names))).T, strict=True))


def measures(batch, shapes, random, dtype="float32"):
    for shape in shapes:
        image = random.uniform(0, 120, shape).astype(dtype)
        blobs = ndimage.label(random.random(shape) < 0.6)[0]
        for labels in (blobs, random.choice(np.int32([0, -5, 3, 2**31 - 1, 10**6]), shape), 0 * blobs + 4):
            batch.lines.append(f"t = regionprops({batch.put(labels)}, {batch.put(image)})")
            for column, expected in table_of(labels, image).items():
                batch.equal(f"t.{column}", expected, rtol=1e-13)


def thresholds(batch, shapes, random, dtype="float32"):
    largest = 3000 if np.dtype(dtype).kind == "f" else min(np.iinfo(dtype).max, 200000)
    for shape in shapes:
        for gap in (0, 3, 9):
            x = (random.normal(size=shape) + gap * (random.random(shape) < 0.3) + 5) * largest / 20
            x = (x - (largest // 3) * (np.dtype(dtype).kind != "u")).astype(dtype)
            batch.equal(f"graythresh({batch.put(x)})", filters.threshold_otsu(x.ravel()))


TYPED = [reconstruction, floods, measures, thresholds]
THIN = [(1, 1), (1, 70), (70, 1), (3, 32), (40, 2), (5, 1, 33), (1, 9, 64), (9, 7, 1), (6, 1, 1), (3, 3, 65)]


@pytest.mark.parametrize("add", [labelling, distances, *TYPED], ids=lambda add: add.__name__)
def test_every_device(qc, device, add):
    """The small thresholds cut the arrays into parts, and make any OpenCL device take a GPU's algorithms."""
    if device == "opencl" and "QC_TEST_DEVICES" not in os.environ:
        pytest.skip("slow to compile")
    batch = Batch(qc, device)
    add(batch, [(5, 7, 69)], np.random.default_rng(1))
    batch.run(small="1")


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_a_gpu_labels_a_maze_without_races(qc):
    random = np.random.default_rng(4)
    x = np.hstack([maze((9, 21), random), random.random((9, 20)) < 0.5])
    np.save(qc.folder / "x.npy", x)
    (qc.folder / "script.q").write_text('save("y.npy", bwlabel(load("x.npy"), 1))')
    under_oclgrind(qc.folder, ["script.q"], 0)
    np.testing.assert_array_equal(np.load(qc.folder / "y.npy"), ndimage.label(x)[0])


@pytest.mark.parametrize("small", ["0", "1"])
def test_odd_shapes_without_races(qc, small):
    random, batch = np.random.default_rng(int(small)), Batch(qc)
    shapes = THIN[int(small) :: 2] + [
        tuple(random.integers(3, side, rank)) for rank, side in [(2, 40), (3, 12)]
    ]
    for add in (labelling, distances, *TYPED):
        add(batch, shapes, random)
    batch.run("--check", small=small)


def test_element_types(qc):
    random, batch = np.random.default_rng(2), Batch(qc)
    for dtype in ("uint8", "int8", "uint16", "int16", "int32", "uint32", "int64", "float64"):
        for add in TYPED:
            add(batch, [(7, 9)], random, dtype)
    batch.run()


@pytest.mark.unsanitized
def test_squares_beyond_ints_and_sums_beyond_floats(qc):
    random, batch = np.random.default_rng(3), Batch(qc, "cpu")
    for shape in [(3, 70000), (70000, 3)]:
        x = np.zeros(shape, bool)
        x[0, 0] = x[2, 2] = True
        batch.equal(f"bwdist({batch.put(x)})", np.float32(ndimage.distance_transform_edt(~x)))
    labels, image = np.ones((3, 70000), "int32"), random.uniform(1000, 1001, (3, 70000)).astype("float32")
    batch.lines.append(f"t = regionprops({batch.put(labels)}, {batch.put(image)})")
    batch.equal("horzcat(t.centroid1, t.sum)", [34999.5, image.sum(dtype=float)], rtol=1e-13)
    batch.run()


def test_nan_and_empty_arrays(qc):
    lines = {
        "graythresh([nan, 0, 0, 256, inf, -inf]), graythresh([nan]), graythresh([])": "0.5 nan nan",
        "bwdist([0, nan, 0]), bwlabel([nan, 0, 1])": "[1,0,1] [1,0,2]",
        "imreconstruct([9, nan, 0, 1, nan], [5, 4, nan, 3, 2])": "[5,4,nan,1,1]",
        "imreconstruct([inf, 0, 0], [inf, inf, -inf])": "[inf,inf,-inf]",
        "imreconstruct(uint32([7, 0, 0]), [5, -2, 3])": "[5,-2,0]",
        "[7, 8, 9][imreconstruct([1, 0, 0] > 0, [1, 0, 1] > 0)]": "[7]",
        "imfill([0, 1, 0, 0, 2, 0])": "[0,1,1,1,1,0]",
        "watershed([0, nan, inf, 5, 1], [1, 0, 0, 0, 2])": "[1,1,2,2,2]",
        "t.min, t.max, t.mean": "[3,nan] [3,nan] [nan,nan]",
        "size(imreconstruct(e, e)), size(watershed(e, e, e)), size(imfill(e))": "[2,0,3] [2,0,3] [2,0,3]",
        "size(bwdist(e)), size(bwlabel(e)), numel(regionprops(e, e).sum)": "[2,0,3] [2,0,3] 0",
    }
    script = "e = zeros(2, 0, 3)\nt = regionprops([1, 1, 2], [nan, 3, nan])\n"
    script += "".join(f"print {line}\n" for line in lines)
    assert qc.script(script, device="reference").stdout.splitlines() == list(lines.values())


def test_bad_arguments_name_the_cause(qc):
    messages = {
        "bwlabel(m, 8)": r"1 \(4 neighbours\) or 2 \(8\), not 8",
        "imreconstruct(v, v, 26)": r"3 \(26\), not 26",
        'bwlabel(m, "full")': "connectivity",
        "imfill(ones(2, 2, 2, 2))": "one channel or time at a time",
        'imfill(m, "holes")': "1 argument",
        'graythresh("cells.png")': "array of real numbers, not a string",
        "bwdist(complex(m))": "array of real numbers",
        "bwdist(v, [1, 2])": "3 positive numbers",
        "bwdist(m, [1, 0])": "2 positive numbers",
        "watershed(m, m / 2)": "whole numbers",
        "watershed(m, m * 3e9)": "fit an `int`",
        "watershed(m, m, v)": r"`mask` of `watershed` must have the size of `x`, \[3,4\], not \[3,4,5\]",
        "regionprops(m * nan)": "whole numbers",
        "regionprops(m, v)": "`image` of `regionprops` must have the size of `labels`",
    }
    script = "m = ones(3, 4)\nv = ones(3, 4, 5)\n"
    script += "".join(f"try\n{call}\ncatch message\nprint message\nend\n" for call in messages)
    lines = qc.script(script, device="reference").stdout.splitlines()
    for pattern, line in zip(messages.values(), lines, strict=True):
        assert re.search(pattern, line)


def test_the_manual(qc):
    code, output = map("".join, zip(*snippets("segmentation.md"), strict=True))
    assert qc.script(code, device="reference").stdout == output


@pytest.mark.unsanitized
def test_the_example_finds_the_cells_that_it_draws_and_those_of_a_folder(qc):
    example = ROOT / "examples/segment.q"
    assert qc("--device", "cpu", example).stdout == "".join(f"cells{k}.png: 24 cells\n" for k in (1, 2, 3))

    folder = qc.folder / "my cells [day 1]"
    folder.mkdir()
    y, x = np.indices((90, 130))
    discs = [np.hypot(y - 40, x - centre) < 20 for centre in (45, 79)]
    Image.fromarray(np.uint16(500 + 9000 * (discs[0] | discs[1]))).save(folder / "a, b.tif")
    Image.fromarray(np.zeros((20, 30, 3), "uint8")).save(folder / "blank.png")
    (folder / "notes.txt").write_text("stained on Monday")
    run = qc("--device", "cpu", example, folder, "out")
    assert run.stdout == "a, b.tif: 2 cells\nblank.png: 0 cells\n"
    assert "notes.txt" in run.stderr
    rows = list(csv.DictReader((qc.folder / "out/cells.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["max"]) for row in rows] == [("a, b.tif", "9500")] * 2
    assert [float(row["centroid1"]) for row in rows] == pytest.approx([45, 79], abs=1)
    assert sum(float(row["area"]) for row in rows) == pytest.approx((discs[0] | discs[1]).sum(), rel=0.03)
    picture = np.array(Image.open(qc.folder / "out/a, b.tif.overlay.png"))
    assert list(picture[40, 45]) == [255] * 3 and np.ptp(picture[40, 60:65], axis=1).max() > 100
