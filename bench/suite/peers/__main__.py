"""Times peers for suite.py: python -m peers cpu|gpu

Each line of input is `NAME SIZE`. The answer is a line of JSON with each peer's median ms and checksum.
"""

import importlib
import json
import os
import sys


def main() -> None:
    # Whatever the libraries print goes to stderr.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    timing = importlib.import_module(f".{sys.argv[1]}.timing", __package__)
    for request in sys.stdin:
        name, size = request.split()
        found = {}
        try:
            for peer, ms, checksum in timing.measure(name, int(size)):
                found[peer] = ms, checksum
        except Exception as error:
            print(f"a peer of {name} failed: {error!r:.300}", file=sys.stderr)
        timing.release_memory()
        print(json.dumps(found), file=answers, flush=True)


main()
