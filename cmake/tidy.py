"""Runs clang-tidy on C++ files: tidy.py BUILD_FOLDER FILE...

Most of the time for a file goes to its headers, so neighbours are joined end to end and checked as one. A
batch that draws any complaint is split, down to single files, and only their complaints count. A wrong guess
about which files go together thus costs only time.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
BATCH_SIZE = 16

COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
UNQUALIFIED_NAME = re.compile(r"(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*")
USING_DECLARATION = re.compile(r"^ *using ([\w:]+)::(\w+);", re.M)
# These rely on clang-format, which starts a line with whatever a namespace declares.
PRIVATE_PART = re.compile(
    r'^namespace \{$.*?^\}  // namespace$|^(?:static|extern "C"|int main)[^\n]*', re.M | re.S
)
DECLARED_NAME = re.compile(r"^(?!template|using|namespace)\w.*?\b(\w+)(?:\(|\[|;| =| ?\{| final| : )", re.M)


@cache
def public_names(header: Path) -> set[str]:
    return set(DECLARED_NAME.findall(header.read_text()))


@cache
def headers_of(path: Path) -> set[Path]:
    named = (ROOT / name for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M))
    return {each for header in named if header.exists() for each in (header, *headers_of(header))}


class Source:
    def __init__(self, path: Path, flags: tuple[str, ...]) -> None:
        self.path = path
        self.flags = flags
        self.text = path.read_text()
        self.private = set(DECLARED_NAME.findall("\n".join(PRIVATE_PART.findall(self.text))))
        self.aliases = dict(re.findall(r"^using (\w+) = (.*)", self.text, re.M))
        self.aliases |= {name: scope for scope, name in USING_DECLARATION.findall(self.text)}

    def must_be_alone(self) -> bool:
        """Its macros would reach other files, or they might hide that a using-declaration is unused."""
        declared = [name for _, name in USING_DECLARATION.findall(self.text)]
        used = set(UNQUALIFIED_NAME.findall(COMMENT_OR_STRING.sub("", self.text)))
        return "#define" in self.text or not used.issuperset(declared)

    def disturbs(self, other: "Source") -> bool:
        new_to_it = headers_of(other.path) - headers_of(self.path)
        taken = other.private.union(other.aliases, *map(public_names, new_to_it))
        redefines = any(other.aliases.get(name, meaning) != meaning for name, meaning in self.aliases.items())
        return redefines or not taken.isdisjoint(self.private)


def flags_of(command: str) -> tuple[str, ...]:
    """Without GCC's precompiled header, and without what only concerns the code that it generates."""
    return tuple(
        shlex.split(re.sub(r" (-include \S+cmake_pch.hxx|-Winvalid-pch|--param=\S+|-o .*)", "", command))[1:]
    )


def batches_of(sources: list[Source]) -> list[list[Source]]:
    alone = []
    groups: dict[object, list[list[Source]]] = defaultdict(list)
    for source in sources:
        if source.must_be_alone():
            alone.append([source])
            continue
        scopes = frozenset(re.findall(r"^using namespace .*", source.text, re.M))
        group = groups[source.flags, source.path.parent, scopes]
        for batch in group:
            if len(batch) < BATCH_SIZE and not any(source.disturbs(s) or s.disturbs(source) for s in batch):
                batch.append(source)
                break
        else:
            group.append([source])
    return sorted(sum(groups.values(), alone), key=len, reverse=True)


def passes(batch: list[Source]) -> bool:
    first = batch[0]
    if len(batch) == 1:
        return subprocess.run([*TIDY, first.path, "--", *first.flags]).returncode == 0
    # Not by #include: some checks look at the main file only.
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write("\n".join(source.text for source in batch))
        joined.flush()
        command = [*TIDY, joined.name, "--", *first.flags, f"-iquote{first.path.parent}"]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return True
    half = len(batch) // 2
    return passes(batch[:half]) & passes(batch[half:])


def sources_of(build: Path, files: list[str]) -> list[Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): flags_of(entry["command"]) for entry in entries}
    paths = [Path(file).resolve() for file in files]
    return [Source(path, flags[path]) for path in paths]


def main(build: str, *files: str) -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return not all(list(pool.map(passes, batches_of(sources_of(Path(build), list(files))))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
