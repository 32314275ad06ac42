"""Scripts as editors really save them, and imports."""

import os
import shutil
import subprocess

import pytest

SCRIPT = """\
% Größe in µm
import "teil é.q"
{!author name="José"}
function y = twice(x)    % doubles
    y = 2 * _
        x
end
%{
print "hidden"
%}
v = [1.5,
     2.25]
print twice(v) + offset, 1e-3
printf("%.2f", half(1))
"""
PART = "offset = 0.5\nfunction y = half(x)\n    y = x / 2\nend\n"
OUTPUT = "[3.5,5] 0.001\n0.50\n"

SAVINGS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "latin-1 comments": lambda text: text.encode().replace(
        "Größe in µ".encode(), "Größe in µ".encode("latin-1")
    ),
}


@pytest.fixture(scope="module")
def decimal_comma(tmp_path_factory):
    """The environment of a locale that writes 0,5."""
    folder = tmp_path_factory.mktemp("locale")
    source = folder / "source"
    source.write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    charmap = folder / "charmap"
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    charmap.write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    subprocess.run(["localedef", "-c", "-f", charmap, "-i", source, folder / "xx_XX"], capture_output=True)
    environment = {"LOCPATH": str(folder), "LC_ALL": "xx_XX"}
    half = subprocess.check_output([shutil.which("printf"), "%.1f", "1"], env=environment)
    assert half == b"1,0"
    return environment


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("saving", SAVINGS)
def test_same_result_however_it_is_saved(qc, saving, decimal_comma):
    folder = qc.folder / "mes données d'été"
    folder.mkdir()
    (folder / "mon script.q").write_bytes(SAVINGS[saving](SCRIPT))
    (folder / "teil é.q").write_bytes(SAVINGS[saving](PART))
    assert qc("--device", "reference", folder / "mon script.q", env=decimal_comma).stdout == OUTPUT


def test_utf16_is_named(qc):
    (qc.folder / "a.q").write_text("print 1\n", encoding="utf-16")
    assert "UTF-16" in qc("a.q", status=1).stderr


@pytest.mark.parametrize(
    ("path", "cause"), [("absent.q", "No such file"), (".", "directory"), ("/dev/zero", "4 MiB")]
)
def test_unreadable_script(qc, path, cause):
    assert cause in qc(path, status=1).stderr


def test_imports_are_searched_in_order(qc):
    files = {"app/main.q": 'import "a.q"\nimport "b.q"\nimport "c.q"\n'}
    for folder, names in {"app": "a", "path": "ab", "flag": "abc"}.items():
        files |= {f"{folder}/{name}.q": f'print "{folder}"' for name in names}
    write(qc.folder, files)
    run = qc("-I", "flag", "app/main.q", env={"QC_PATH": "absent::path"})
    assert run.stdout.split() == ["app", "path", "flag"]


def test_import_runs_once_by_any_path_and_keeps_its_own_names(qc):
    write(
        qc.folder,
        {
            "lib/base.q": 'print "base"\ngain = 3\nn = 1\nfunction y = f(); y = 10 * n; end\n'
            'function y = g(); y = f(); end\nfunction [] = main(); print "wrong"; end',
            "lib/mid.q": 'import "base.q"',
            "main.q": 'n = 2\nimport "lib/mid.q"\nimport "link.q"\nfunction y = f(); y = 7; end\n'
            "print gain, n, f(), g()",
        },
    )
    os.symlink("lib/base.q", qc.folder / "link.q")
    assert qc("main.q").stdout.split() == ["base", "3", "2", "7", "10"]


def test_import_cycle_names_its_files(qc):
    write(qc.folder, {"a.q": 'import "b.q"', "b.q": 'import "c.q"', "c.q": '\nimport "b.q"'})
    assert "c.q:2:8: error: import cycle: b.q imports c.q imports b.q" in qc("a.q", status=1).stderr


def test_import_chain_has_a_limit(qc):
    write(qc.folder, {f"{i}.q": f'import "{i + 1}.q"\n' * 2 for i in range(300)})
    assert "the limit is 200 files" in qc("0.q", status=1).stderr


def test_errors_of_a_file_and_its_imports_come_together(qc):
    write(qc.folder, {"a.q": 'import "filters.q"\nimport "filtres.q"\nx = = 1', "filters.q": "y = [1 2]"})
    message = qc("a.q", status=1).stderr
    assert all(part in message for part in ["filters.q:1:", "a.q:2:", "did you mean `filters.q`", "a.q:3:"])
