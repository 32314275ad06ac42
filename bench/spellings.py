"""Times one filter in each of its spellings and walks, as a ratio to the plain kernel. The target is 1.5."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from filter_spellings import SPELLINGS, WALKS, write_script

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qc", type=Path, default=HERE.parent / "build/bin/qc")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=2048)
    parser.add_argument("--radius", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=25, help="all take turns, and each keeps its best time")
    parser.add_argument("--walks", nargs="+", choices=WALKS, default=list(WALKS))
    parser.add_argument("--names", nargs="+", choices=SPELLINGS, default=list(SPELLINGS))
    args = parser.parse_args()
    ratios: dict[str, list[float]] = {name: [] for name in args.names}
    baselines = []
    for walk in args.walks:
        forms = [("plain", "kernel"), *((name, walk) for name in args.names)]
        with tempfile.TemporaryDirectory() as folder:
            script = write_script(Path(folder), forms, (args.side,) * 2, args.radius, args.rounds)
            command = [args.qc.resolve(), "--device", args.device, script]
            output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
        plain, *results = map(str.split, output.splitlines())
        baselines.append(float(plain[2]))
        for name, error, ms in results:
            if not float(error) < 1e-4:
                raise SystemExit(f"{name} as {walk} is wrong by {error}")
            ratios[name].append(float(ms) / baselines[-1])

    print(f"| spelling | {' | '.join(args.walks)} |\n|---|{'--:|' * len(args.walks)}")
    for name, row in ({"the plain kernel, in ms": baselines} | ratios).items():
        print(f"| {name} | {' | '.join(f'{number:.3g}' for number in row)} |")


if __name__ == "__main__":
    main()
