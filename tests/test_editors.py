"""Neovim and the VS Code extension drive `qc lsp`."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import QC, ROOT

MAIN = """import "tööls #1.q"

type spot : mutable class
\tarea : scalar
end

function [] = grow(self : spot)
\tself.area += 1
end

function [] = show(image : mat'mirror)
\tprint "µ😀", smoth(image)
end
"""
TOOLS = "% Glättet 😀 the image.\nfunction y = smooth(x : mat, radius = 1)\n    y = x\nend\n"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_neovim_with_the_lines_of_the_manual(tmp_path, encoding, newline):
    folder = tmp_path / "Größe 100%"
    folder.mkdir()
    (folder / "main.q").write_text(MAIN, encoding, newline=newline)
    (folder / "tööls #1.q").write_text(TOOLS, encoding, newline=newline)
    [set_up] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)
    assert set_up.count("\n") == 3
    (folder / "init.lua").write_text(set_up)
    (folder / "session.lua").symlink_to(ROOT / "tests/editors/neovim.lua")
    env = {"HOME": str(tmp_path), "PATH": f"{Path(QC).parent}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
    nvim = ["nvim", "--headless", "-n", "-u", "init.lua", "-c", "luafile session.lua"]
    said = run(*nvim, cwd=folder, env=env, stdin=subprocess.DEVNULL)
    assert said == "passed", said


def test_the_packed_extension(qc, tmp_path):
    run(sys.executable, ROOT / "editors/make_vsix.py", tmp_path)
    version = qc("--version").stdout.split()[1]
    with zipfile.ZipFile(tmp_path / f"qc-{version}.vsix") as archive:
        archive.extractall(tmp_path)
        endings = {Path(name).suffix for name in archive.namelist()} - {".xml"}
    assert {
        kind.get("Extension") for kind in ElementTree.parse(tmp_path / "[Content_Types].xml").getroot()
    } == endings
    manifest = ElementTree.parse(tmp_path / "extension.vsixmanifest")
    package = json.loads((tmp_path / manifest.find(".//{*}Asset").get("Path")).read_text())
    assert manifest.find(".//{*}Identity").get("Id") == package["name"]
    for file in (
        package["contributes"]["grammars"][0]["path"],
        package["contributes"]["languages"][0]["configuration"],
    ):
        assert (tmp_path / "extension" / file).is_file()
    assert run("node", ROOT / "tests/editors/vscode.js", tmp_path / "extension", QC) == "passed"
