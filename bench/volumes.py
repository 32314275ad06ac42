"""Times work on volumes on the CPU beside SciPy and scikit-image, and shows qc's peak memory and its bound.

Both get the same inputs and must agree. They take turns for several rounds and keep their best time.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import filters, measure, restoration, segmentation
from suite_runs import run_qc

Arrays = list[np.ndarray]


def balls(shape: tuple[int, ...]) -> np.ndarray:
    """Bright balls with a dark core, some of which touch, in noise."""
    random = np.random.default_rng(0)
    image = np.zeros(np.add(shape, 31), np.float32)
    distance = np.linalg.norm(np.indices((31, 31, 31)) - 15, axis=0)
    for corner in random.integers(0, shape, (int(np.prod(shape)) // 20000 + 1, 3)):
        box = image[tuple(slice(start, start + 31) for start in corner)]
        box[(distance > 4) & (distance < random.uniform(9, 14))] = 100
    return image[15:-16, 15:-16, 15:-16] + 30 + 10 * random.standard_normal(shape, np.float32)


def cells(side: int) -> Arrays:
    return [balls((side,) * 3)]


def noise(side: int) -> Arrays:
    return [np.random.default_rng(0).random((side,) * 3, np.float32) < 0.5]


def blobs(side: int) -> Arrays:
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).random((side,) * 3, np.float32), 4)
    return [smooth > np.quantile(smooth, 0.7)]


def blurred(side: int) -> Arrays:
    psf = np.zeros((15, 15, 15), np.float32)
    psf[7, 7, 7] = 1
    psf = ndimage.gaussian_filter(psf, [2.5, 1.5, 1.5], mode="constant")
    return [ndimage.gaussian_filter(balls((side // 4, side, side)), [2.5, 1.5, 1.5]), psf]


def gaussian(x: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter(x, 2, mode="mirror")


def label(mask: np.ndarray) -> np.ndarray:
    return ndimage.label(mask, np.ones((3, 3, 3)))[0]


def distance(mask: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(~mask)


def segment(image: np.ndarray) -> np.ndarray:
    smooth = gaussian(image)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.distance_transform_edt(mask)
    markers = label((depth == ndimage.maximum_filter(depth, 9)) & (depth > 3))
    labels = segmentation.watershed(-depth - 100 * markers, markers, mask=mask)
    columns = ["area", "centroid", "intensity_mean", "bbox", "intensity_min", "intensity_max"]
    return np.stack(list(measure.regionprops_table(labels, image, columns).values())[:5])


def deconvolve(volume: np.ndarray, psf: np.ndarray) -> np.ndarray:
    return restoration.richardson_lucy(volume, psf, 10, clip=False)


@dataclass
class Workload:
    program: str
    make: Callable[[int], Arrays]
    peer: Callable[..., np.ndarray]
    target: float  # How many times as fast qc should be.
    live_bytes: float  # Of the arrays that the program holds at once, for each element of its input.
    tolerance: float  # Relative to the greatest value in a row of the result.


WORKLOADS = {
    "gaussian": Workload("gaussian", cells, gaussian, 3, 8, 1e-5),
    "label": Workload("label", blobs, label, 3, 5, 0),
    "label_noise": Workload("label", noise, label, 3, 5, 0),
    "distance": Workload("distance", blobs, distance, 3, 5, 1e-7),
    "distance_noise": Workload("distance", noise, distance, 3, 5, 1e-7),
    # Rounding may put an element on the other side of the threshold.
    "segmentation": Workload("segmentation", cells, segment, 3, 25, 0.02),
    # The input, and eight arrays with margins.
    "richardson_lucy": Workload("richardson_lucy", blurred, deconvolve, 2, 4 + 32 * 1.125**3, 1e-4),
}


def prepare(workload: Workload, side: int, folder: Path) -> int:
    inputs = workload.make(side)
    for k, array in enumerate(inputs):
        np.save(folder / f"{k}.npy", array)
    return inputs[0].size


def time_peer(workload: Workload, folder: Path) -> tuple[float, bool]:
    """Its best time in ms, within about a second, and whether it gives the result that qc left."""
    inputs = [np.load(path) for path in sorted(folder.glob("?.npy"))]
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        expected = workload.peer(*inputs)
        times.append(time.perf_counter() - start)
    result = np.load(folder / "result.npy")
    allowed = workload.tolerance * np.abs(expected).max(axis=-1, keepdims=True)
    agrees = result.shape == expected.shape and np.all(np.abs(result - expected) <= allowed)
    return 1000 * min(times), bool(agrees)


def compare(qc: Path, name: str, side: int, rounds: int) -> bool:
    workload = WORKLOADS[name]
    runs, peer_runs = [], []
    # A child's peak memory starts from its parent's, so this process leaves the arrays to another.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as other:
        folder = Path(scratch)
        count = other.submit(prepare, workload, side, folder).result()
        for _ in range(rounds):
            runs.append(run_qc(qc, "cpu", f"../volumes/{workload.program}", folder, 600))
            peer_runs.append(other.submit(time_peer, workload, folder).result())
    ms, peer_ms = min(run.ms for run in runs), min(ms for ms, _ in peer_runs)
    peak, bound = max(run.peak_mb for run in runs), 1.2 * workload.live_bytes * count / 2**20 + 150
    agrees = all(agrees for _, agrees in peer_runs)
    cells = [
        name if agrees else f"{name}: the results differ",
        f"{ms:.1f}",
        f"{peer_ms:.1f}",
        f"{peer_ms / ms:.1f}",
        f"{workload.target:g}, {'met' if peer_ms >= workload.target * ms else 'missed'}",
        f"{peak:.0f}",
        f"{bound:.0f}, {'met' if peak <= bound else 'missed'}",
        f"{min(run.first_ms for run in runs):.0f}",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default all of: {', '.join(WORKLOADS)}")
    parser.add_argument("--qc", type=Path, default=Path(__file__).resolve().parent.parent / "build/bin/qc")
    parser.add_argument("--side", type=int, default=256, help="of the volumes")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    print("| workload | qc, ms | peer, ms | times as fast | target | peak MB | bound | first call, ms |")
    print("|---|--:|--:|--:|---|--:|---|--:|")
    names = args.workloads or WORKLOADS
    agreements = [compare(args.qc.resolve(), name, args.side, args.rounds) for name in names]
    sys.exit(not all(agreements))


if __name__ == "__main__":
    main()
