"""Makes the wheel and the tarball, which carry their libraries."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notice import notice

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CARRIED = "lib/qc/carried"
FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
NOTICE = "THIRD-PARTY.txt"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def only(folder: Path, pattern: str = "*") -> Path:
    [path] = folder.glob(pattern)
    return path


def binaries(prefix: Path) -> list[Path]:
    return [path for path in [prefix / "bin/qc", *prefix.glob("lib/**/*.so*")] if not path.is_symlink()]


def unpack(wheel: Path) -> Path:
    run(sys.executable, "-m", "wheel", "unpack", "-d", wheel.parent / "unpacked", wheel)
    return only(wheel.parent / "unpacked")


def carry(wheel: Path) -> Path:
    """Gives a folder with the wheel's files, the libraries that they need, and a font."""
    out = wheel.parent / "repaired"
    run(sys.executable, HERE / "repair.py", "--lib-sdir", f"/{CARRIED}", "-z", "0", "-w", out, wheel)
    folder = unpack(only(out))
    shutil.copy(FONT, folder / "qc" / CARRIED)
    return folder


def make_wheel(out: Path, scratch: Path) -> None:
    # Without isolation, nanobind's headers stay at one path, so ccache serves them.
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", scratch, ROOT)
    folder = carry(only(scratch))

    info = only(folder, "*.dist-info")
    (info / "licenses").mkdir()
    text = notice(ROOT / "build-wheel", ["qc", "qc_python"], folder / "qc" / CARRIED, ["nanobind"])
    (info / "licenses" / NOTICE).write_text(text)
    metadata = (info / "METADATA").read_text().split("\n", 1)[1]
    (info / "METADATA").write_text(f"Metadata-Version: 2.4\nLicense-File: {NOTICE}\n{metadata}")
    run(sys.executable, "-m", "wheel", "pack", "-d", folder.parent, folder)
    wheel = only(folder.parent, "*.whl")
    run("advzip", "--recompress", "--shrink-normal", wheel)
    shutil.copy(wheel, out)


def make_folder(build: Path, prefix: Path, scratch: Path) -> None:
    run("cmake", "--install", build, "--strip", "--prefix", prefix)
    # auditwheel takes only wheels, so the binaries pass through one.
    wrapper = scratch / "wrapper"
    for path in binaries(prefix):
        copy = wrapper / "qc" / path.relative_to(prefix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, copy)
    (wrapper / "qc-0.dist-info").mkdir()
    (wrapper / "qc-0.dist-info/WHEEL").write_text("Root-Is-Purelib: false\nTag: py3-none-linux_x86_64\n")
    run(sys.executable, "-m", "wheel", "pack", "-d", scratch, wrapper)
    shutil.copytree(carry(only(scratch, "*.whl")) / "qc", prefix, dirs_exist_ok=True)
    (prefix / "share/doc/qc" / NOTICE).write_text(notice(build, ["qc", "libqc"], prefix / CARRIED))


def make_tarball(build: Path, out: Path, scratch: Path) -> None:
    version = subprocess.check_output([build / "bin/qc", "--version"], text=True).split()[-1]
    name = f"qc-{version}-linux-x86_64"
    make_folder(build, scratch / name, scratch)
    run("tar", "-C", scratch, "--owner=0", "--group=0", "-czf", out / f"{name}.tar.gz", name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kind", choices=["wheel", "tarball", "folder"], help="a folder is the tarball, unpacked"
    )
    parser.add_argument("out", type=Path, help="the folder to write into")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="of the tarball or the folder")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.kind == "wheel":
            make_wheel(out, Path(scratch))
        elif arguments.kind == "tarball":
            make_tarball(arguments.build, out, Path(scratch))
        else:
            make_folder(arguments.build, out, Path(scratch))


if __name__ == "__main__":
    main()
