"""imshow, plot and progress, into files and through a pseudo-terminal."""

import base64
import contextlib
import io
import os
import pty
import re
import select
import subprocess
import termios
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import QC, ROOT
from PIL import Image

RED_AND_BLUE = "x = zeros(2, 2, 3); x[0, :, 0] = 255; x[1, :, 2] = 255; imshow(x)"


def pixels(source):
    return np.asarray(Image.open(source))


def where(image, colour):
    """The rows and columns of the pixels that are close to a colour."""
    return np.nonzero(np.abs(image.astype(int) - colour).max(axis=2) < 60)


def read_all(terminal):
    screen = b""
    with open(terminal, "rb", buffering=0) as stream, contextlib.suppress(OSError):
        while chunk := stream.read(65536):
            screen += chunk
    return screen.decode()


def on_terminal(script, folder, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    sanitizers = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    env = {"TERM": "xterm-256color"} | sanitizers | env
    with subprocess.Popen([QC, "-e", script], cwd=folder, env=env, stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        screen = read_all(ours)
    assert run.returncode == 0, screen
    assert not list(folder.iterdir())
    return screen


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("[0, 2, 100.4, 300, -5, nan]", [0, 2, 100, 255, 0, 0]),
        ("[0, 0.2, 1.005]", [0, 51, 255]),
        ("[0, 0.2, 1.02]", [0, 0, 1]),
        ("[5, 12, 30], [10, 20]", [0, 51, 255]),
        ("[-10, 0, 40, inf], []", [0, 51, 255, 255]),
        ("[7, 7], []", [128, 128]),
    ],
)
def test_imshow_ranges(qc, arguments, expected):
    qc("-e", f"imshow({arguments})")
    assert pixels(qc.folder / "qc-figure-1.png").tolist() == [expected]


def test_figures_are_numbered_files_without_a_terminal(qc):
    script = (
        'a = imshow(ones(2, 3, 3))\ntitle("A")\nplot([1, 2])\ntitle("B")\nb = imshow(eye(4))\na.connect(b)'
    )
    run = qc.script(script, device="reference")
    assert run.stdout == ""
    assert run.stderr == "".join(f"wrote script-figure-{n}.png\n" for n in (1, 2, 3))
    shapes = [pixels(qc.folder / f"script-figure-{n}.png").shape for n in (1, 2, 3)]
    assert shapes[1:] == [(500, 800, 3), (4, 4)]


@pytest.mark.parametrize(("ending", "status"), [("exit(3)", 3), ('error("late")', 1)])
def test_a_plot_survives_an_early_end(qc, ending, status):
    qc("-e", f"plot([1, 2]); {ending}", status=status)
    assert pixels(qc.folder / "qc-figure-1.png").shape == (500, 800, 3)


def test_series_lie_where_their_numbers_say(qc):
    qc("-e", 'plot([0, 10], [0, 10], "r"); hold("on"); plot([5, 10], [2.5, 2.5], "b")')
    image = pixels(qc.folder / "qc-figure-1.png")
    (red_y, red_x), (blue_y, blue_x) = where(image, (255, 0, 0)), where(image, (0, 0, 255))
    assert np.corrcoef(red_x, red_y)[0, 1] < -0.999
    assert blue_x.min() == pytest.approx((red_x.min() + red_x.max()) / 2, abs=3)
    assert blue_y.mean() == pytest.approx(0.75 * red_y.max() + 0.25 * red_y.min(), abs=3)


def test_nan_breaks_a_line_and_a_spike_survives_thinning(qc):
    qc("-e", 'y = zeros(50000); y[10000] = 1; y[30000..39999] = nan; plot(y, "r")')
    rows, columns = where(pixels(qc.folder / "qc-figure-1.png"), (255, 0, 0))
    assert np.ptp(rows) > 400
    assert np.diff(np.unique(columns)).max() == pytest.approx(np.ptp(columns) / 5, abs=4)


@pytest.mark.parametrize("call", ["title", "xlabel", "ylabel", "legend"])
def test_labels_are_drawn(qc, call):
    qc("-e", f'plot([1, 2]); {call}("<é&"); savefig("a.svg"); savefig("a.png"); {call}("other")')
    assert ElementTree.parse(qc.folder / "a.svg").getroot().get("width") == "800px"
    assert (pixels(qc.folder / "a.png") != pixels(qc.folder / "qc-figure-1.png")).any()


@pytest.mark.parametrize("y", ["[]", "3", "[nan, inf]", "[1e-300, 2e-300]", "[-1e308, 1e308]", "eye(3)"])
def test_plots_awkward_data(qc, y):
    qc("--double", "-e", f"plot({y})")
    assert len(where(pixels(qc.folder / "qc-figure-1.png"), (34, 34, 34))[0]) > 1000  # Axes and ticks.


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("plot([1, 2], [1, 2, 3])", "[1,2] and [1,3]"),
        ('plot([1, 2], "q")', "not a plot style"),
        ("imshow(zeros(2, 2, 5))", "1 to 4 channels"),
        ("imshow([1i, 2])", "real"),
        ('savefig("a.png")', "no figure"),
        ('plot([1]); savefig("a.doc")', ".png or .svg"),
    ],
)
def test_names_the_mistake(qc, script, cause):
    assert cause in qc("-e", script, status=1).stderr


@pytest.mark.parametrize(
    ("env", "pattern"),
    [
        ({"TERM": "xterm-kitty"}, r"\x1b_G(?:a=T,f=100,q=2,)?m=[01];([^\x1b]{1,4096})\x1b\\"),
        ({"TERM_PROGRAM": "iTerm.app"}, r"\x1b\]1337;File=inline=1;size=\d+:([^\a]+)\a"),
    ],
)
def test_sends_a_png_to_terminals_that_take_one(tmp_path, env, pattern):
    def shown(script):
        data = "".join(re.findall(pattern, on_terminal(script, tmp_path, **env)))
        return pixels(io.BytesIO(base64.b64decode(data, validate=True)))

    image = shown(RED_AND_BLUE)
    assert image[0, 0].tolist() == [255, 0, 0] and image[-1, -1].tolist() == [0, 0, 255]
    assert shown("plot([1, 3, 2])").shape == (440, 800, 3)


def test_sixel(tmp_path):
    screen = on_terminal(RED_AND_BLUE, tmp_path, TERM="foot")
    assert re.fullmatch(r'\x1bP[\d;]*q"1;1;220;220#.*\x1b\\\s*', screen, re.DOTALL)
    assert re.search(r";2;(9\d|100);0;0", screen) and re.search(r";2;0;0;(9\d|100)", screen)


def test_half_blocks_fit_the_terminal(tmp_path):
    lines = on_terminal(RED_AND_BLUE, tmp_path).splitlines()
    assert lines[0].startswith("\x1b[38;2;255;0;0m\x1b[48;2;255;0;0m▀") and "2;0;0;255m" in lines[-1]
    lines = on_terminal("imshow(ones(100, 800))", tmp_path).splitlines()
    assert [line.count("▀") for line in lines] == [80] * 5


def test_a_plot_in_half_blocks_is_drawn_once_with_text_labels(tmp_path):
    screen = on_terminal('plot([0, 0.5], [100, 300]); title("Gain"); legend("left")', tmp_path)
    words = re.sub(r"\x1b\[[\d;]*m|[▀━]", "", screen).split()
    assert words == "Gain 300 250 200 150 100 0 0.1 0.2 0.3 0.4 0.5 left".split()


KITTY = r"\x1b_Ga=T.*?m=0;[^\x1b]*\x1b\\"


def kitty_pictures(screen):
    chunks = [re.findall(r"m=[01];([^\x1b]*)", picture) for picture in re.findall(KITTY, screen, re.S)]
    return [pixels(io.BytesIO(base64.b64decode("".join(chunk)))) for chunk in chunks]


def test_a_terminal_gets_a_picture_with_its_title_before_later_output(tmp_path):
    screen = on_terminal(f'{RED_AND_BLUE}; title("Flag"); print "after"', tmp_path, TERM="xterm-kitty")
    image = kitty_pictures(screen)[-1]
    assert re.sub(KITTY, "", screen, flags=re.S).split() == ["after"] and screen.endswith("after\r\n")
    top = where(image, (255, 0, 0))[0].min()
    assert len(where(image[:top], (34, 34, 34))[0]) > 30
    assert image.shape[0] <= 440


def test_a_picture_shows_while_the_program_goes_on(tmp_path):
    ours, theirs = pty.openpty()
    command = [QC, "--device", "reference", "-e", f'{RED_AND_BLUE}; while !exist("seen"); end']
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"QC_GRAPHICS": "blocks"}, stdout=theirs):
        os.close(theirs)
        is_shown = select.select([ours], [], [], 120)[0]
        (tmp_path / "seen").touch()
        screen = read_all(ours)
    assert is_shown and "▀" in screen


def test_panels_fit_a_terminal_that_takes_pictures(tmp_path):
    script = 'for k = 1..4; subplot(2, 2, k); imagesc(eye(600)); colorbar(); title("A"); end'
    (image,) = kitty_pictures(on_terminal(script, tmp_path, TERM="xterm-kitty"))
    assert 300 < image.shape[0] <= 440 and image.shape[1] <= 800


def test_panels_in_half_blocks_follow_each_other_with_text_labels(tmp_path):
    script = """sgtitle("All"); subplot(1, 2, 2); semilogy([1, 2], [0.01, 100]); title("Décroissance")
        subplot(1, 2, 1); imshow([[0, 40]], []); colormap("viridis"); colorbar("mm"); title("Map")"""
    screen = on_terminal(script, tmp_path)
    words = " ".join(re.sub(r"\x1b\[[\d;]*m|[▀▄]", "", screen).split())
    assert words.startswith("All Map 0 10 20 30 40 mm Décroissance 10² 10¹ 10⁰ 10⁻¹ 10⁻² 1.0 ")
    assert "38;2;68;1;84m" in screen and "38;2;253;231;37m" in screen  # The ends of viridis.


def test_the_manual_runs(qc):
    examples = re.findall(r"```q\n(.*?)```", (ROOT / "docs/pictures.md").read_text(), re.S)
    run = qc.script("figure()\n".join(examples), device="reference")
    assert run.stderr.count(": warning:") == 1 and run.stderr.count("wrote") >= len(examples) > 5


def test_progress_shows_only_on_a_terminal(qc):
    script = 'progress(1, 4); print "x"; progress(2, 4)'
    run = qc("-e", script)
    assert (run.stdout, run.stderr) == ("x\n", "")
    assert re.fullmatch(
        r"\[#+\.+\]  25% 1/4\S+\r\x1b\[Kx\r\n.*50% 2/4\S+\r\x1b\[K", on_terminal(script, qc.folder)
    )
