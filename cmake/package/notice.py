"""Lists the work of others in a package, with its licences, from the records of Ninja and dpkg."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

INTRODUCTION = """\
This package of qc holds the work of others. Each entry names the Debian package and its version, the source
package, and what was taken from it. `apt-get source SOURCE=VERSION` fetches the source, and
snapshot.debian.org keeps older versions. In the libraries, only the names and search paths were changed.

FFTW and JBIG-KIT are under the GNU GPL, and several other libraries under the GNU LGPL. The page install.md
of qc's manual says what follows if you pass this package on.

The copyright files follow the list. Each covers a whole source package, of which qc may hold only a part.
"""


class Package(NamedTuple):
    name: str
    version: str
    source: str


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def owners() -> dict[str, Package]:
    """The package of each file. Paths lack /usr, as dpkg has some libraries in /lib."""
    fields = "\t${Package}\t${Version}\t${source:Package}=${source:Version}\n${db-fsys:Files}"
    found = {}
    for line in output("dpkg-query", "--show", "--showformat", fields).splitlines():
        if line.startswith("\t"):
            package = Package(*line.split())
        else:
            found[line.strip().removeprefix("/usr")] = package
    return found


def system_files(paths: list[str]) -> set[Path]:
    return {Path(path).resolve() for path in set(paths) if path.startswith(("/usr/include/", "/usr/lib/"))}


def built_in(build: Path, targets: Sequence[str]) -> set[Path]:
    """The system's static libraries and headers that went into the targets."""
    inputs = output("ninja", "-C", build, "-t", "inputs", *targets).splitlines()
    objects = [path for path in inputs if path.endswith(".o")]
    commands = output("ninja", "-C", build, "-t", "commands", *targets).split()
    headers = output("ninja", "-C", build, "-t", "deps", *objects).split()
    return system_files(headers + [word for word in commands if word.endswith(".a")])


def original(carried: Path, installed: dict[str, Package]) -> Package:
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", carried.name, count=1)  # auditwheel adds a hash.
    folders = ("/lib/x86_64-linux-gnu/", "/share/fonts/")
    [package] = {p for path, p in installed.items() if path.endswith(f"/{name}") and path.startswith(folders)}
    return package


def notice(build: Path, targets: Sequence[str], carried: Path, from_pypi: Sequence[str] = ()) -> str:
    installed = owners()
    taken = defaultdict(set)
    for path in carried.iterdir():
        taken[original(path, installed)].add(path.name)
    for path in built_in(build, targets):
        kind = "static libraries" if path.suffix == ".a" else "headers"
        taken[installed[os.fspath(path).removeprefix("/usr")]].add(kind)

    entries = []
    texts = defaultdict(list)
    for package, parts in sorted(taken.items()):
        entries.append(
            f"{package.name} {package.version}, source {package.source}: {', '.join(sorted(parts))}"
        )
        texts[Path("/usr/share/doc", package.name, "copyright").read_text(errors="replace")].append(
            package.name
        )
    for name in from_pypi:
        entries.append(f"{name} {metadata.version(name)}, from PyPI: headers")
        [licence] = [path for path in metadata.files(name) or [] if path.match("*.dist-info/**/LICENSE")]
        texts[licence.read_text()].append(name)
    # Debian's copyright files refer to these for the full text.
    cited = set(re.findall(r"common-licenses/([\w.-]*\w)", "".join(texts)))
    for path in sorted(Path("/usr/share/common-licenses").iterdir()):
        if path.name in cited:
            texts[path.read_text()].append(str(path))

    sections = [f"{'=' * 79}\n{', '.join(names)}\n{'=' * 79}\n\n{text}" for text, names in texts.items()]
    return "\n".join([INTRODUCTION, *entries, "", *sections])
