"""The prompt, through a pseudo-terminal with an emulated screen, and through a pipe."""

import os
import re
import time

import pexpect
import pyte
import pytest
from conftest import QC

UP, LEFT, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x1b[D", "\x03", "\x04", "\x12"
KERNEL = "function [] = __kernel__ fill(y : vec, pos : int)\n    y[pos] = shape(pos)\nend\n"


class Terminal:
    def __init__(self, folder, *args, **env):
        env = os.environ | {"TERM": "xterm", "HOME": str(folder), "XDG_STATE_HOME": "", "NO_COLOR": ""} | env
        self.screen = pyte.Screen(100, 60)
        self.stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(QC, ["--device", "cpu", *args], cwd=folder, env=env, dimensions=(60, 100))
        self.child.delaybeforesend = None
        self.wait(lambda: self.line == "qc>")

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display[: self.screen.cursor.y + 1]]

    @property
    def line(self):
        return self.lines[-1]

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            try:
                self.stream.feed(self.child.read_nonblocking(4096, 0.2))
            except pexpect.TIMEOUT:
                pass

    def type(self, keys, shows):
        self.child.send(keys)
        self.wait(lambda: self.line == shows)

    def enter(self, keys="", prompt="qc>", key="\r"):
        """Returns the lines between the one that was entered and the next prompt."""
        row = self.screen.cursor.y
        self.child.send(keys + key)
        self.wait(lambda: self.screen.cursor.y > row and self.line == prompt)
        return self.lines[row + 1 : -1]

    def leave(self, keys=CTRL_D):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        return self.child.wait()


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*args, **env):
        started.append(Terminal(tmp_path, *args, **env))
        return started[-1]

    yield start
    for terminal in started:
        terminal.child.close(force=True)


def test_values_are_echoed_and_kept_in_ans(start):
    t = start()
    assert t.enter("6 * 7") == ["42"]
    assert t.enter("ans + 1;") == []
    assert t.enter("x = ans") == ["x = 43"]
    assert t.enter("m = eye(2)") == ["m = [[1,0],", "     [0,1]]"]
    assert t.enter("[a, _] = size(m);") == []
    assert t.enter('"größe"') == ['"größe"']
    assert t.enter("big = zeros(300, 7, 3); big[1, 1, 0] = -2.5; big[9, 0, 2] = nan") == [
        "big = cube of size [300,7,3], from -2.5 to 0, 1 nan",
        "  [:,:,0]",
        "     0     0     0     0     0     0  ...",
        "     0  -2.5     0     0     0     0  ...",
        "     0     0     0     0     0     0  ...",
        "     0     0     0     0     0     0  ...",
        "  ...",
    ]
    assert t.enter("zeros(9, 9, 2, 2, 2)")[1] == "  [:,:,0,0,0]"
    assert t.leave() == 0


def test_blocks_editing_and_history(start):
    t = start()
    t.enter("function y = twice(x)", prompt="...")
    t.enter("\ty = 2 *", prompt="...")
    t.enter("x", prompt="...")
    assert t.enter("end") == []
    assert t.enter("twice(4)" + LEFT + "0") == ["80"]
    assert t.enter(UP) == ["80"]
    assert t.leave("exit\r") == 0

    t = start()
    t.child.send(CTRL_R + "func")
    t.wait(lambda: "bck:func" in "".join(t.screen.display))
    assert t.enter() == ["    y = 2 *", "x", "end"]
    assert t.enter("twice(5)") == ["10"]


def test_completion(start, tmp_path):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/légende.q").write_text("print 77")
    t = start()
    t.enter("brightness = 3; o = object(); o.gain = 2;")
    assert t.enter("brig\t * o.g\t") == ["6"]
    t.enter("type sample : class; weight : int; end; o.all = vec[sample](2); o.all[1] = sample(4);")
    t.enter("function y = doubled(self : sample); y = 2 * self.weight; end")
    assert t.enter("o.all[1].wei\t + o.all[1].dou\t() + sampl\t(1).weight") == ["13"]
    assert t.enter("x : 'circ\t = [1, 2]; x[-1]") == ["2"]
    assert t.enter(":lo\t my\tl\t") == ["77"]
    assert t.enter('import "my\tl\t"') == ["77"]
    listed = " ".join(t.enter("ifft", key="\t", prompt="qc> ifft")).split()
    assert {"ifft1", "ifft2", "ifft3"} <= set(listed)


@pytest.mark.parametrize("mode", ["", "bind -e", "bind -v", "qc:bind -v"])
def test_editrc_adds_to_the_keys_of_the_prompt(start, tmp_path, mode):
    own = 'bind -s ^T "10 * "\nbind ^R em-inc-search-prev\nbind ^N qc-complete\nbind ^W ed-move-to-beg'
    (tmp_path / ".editrc").write_text(f"# It's mine\n\n{mode}\n{own}\nsftp:bind -v\n")
    t = start()
    t.enter("brightness = 3;")
    assert t.enter("\x14brig\t + brig\x0e") == ["33"]
    assert t.enter("2\x171") == ["12"]
    assert t.enter(UP + UP) == ["33"]
    assert t.enter("123" + LEFT + LEFT + "\x1b[3~0") == ["103"]
    t.enter("if 1", prompt="...")
    t.enter("dropped", key=CTRL_C)
    t.type("x = \x1b[200~4;\rif x\r\tprint x\rend\x1b[201~", shows="end")
    assert t.enter() == ["4"]
    assert t.enter(UP)[-1] == "4"
    assert t.leave() == 0


def test_vi_commands(start, tmp_path):
    (tmp_path / "keys").write_text('bind -v\nbind "\\e[A" ed-search-prev-history\n')
    t = start(EDITRC=str(tmp_path / "keys"))
    assert t.enter("123\x1b0xA4") == ["234"]
    assert t.enter("5\x1bi6\x1b.") == ["665"]
    assert t.enter("2" + UP) == ["234"]
    assert t.enter("\x1bkk") == ["665"]
    t.enter("dropped\x1b", key=CTRL_C)
    assert t.enter("7") == ["7"]


def test_a_paste_is_one_entry(start):
    t = start()
    program = "print later(2)\r\rfunction y = later(x)\r\ty = x\t+ 1\rend"
    t.type(f"\x1b[200~{program}\x1b[201~", shows="end")
    assert t.enter() == ["3"]


def test_tabs_in_an_unmarked_paste_are_spaces(start):
    t = start()
    t.child.send("na = 4;\rif na\t> 3\t% large\r\tprint na\t\t+ 1\rend\r")
    t.wait(lambda: t.lines[-2:] == ["5", "qc>"])


def test_ctrl_c_does_not_wait_for_a_compile(start, tmp_path):
    lines = ["function y = __device__ f0(x); y = sin(x) + exp(x); end"]
    lines += [f"function y = __device__ f{i + 1}(x); y = f{i}(f{i}(x)); end" for i in range(10)]
    (tmp_path / "slow.q").write_text("\n".join([*lines, "y = zeros(200)"]))
    t = start("--time-passes", "-i", "slow.q")
    t.child.send("parallel_do(200, __kernel__ (pos) -> y[pos] = f10(pos))\r")
    t.child.expect(r"tile [\d.]+ ms", timeout=120)
    t.child.send(CTRL_C)
    assert t.child.expect([r"(?s)interrupted.*qc>", "llvm"], timeout=120) == 0
    t.child.send(":reset\r")
    t.child.expect("qc>")
    t.child.send("z = zeros(9); parallel_do(9, __kernel__ (pos) -> z[pos] = pos); print 1000 + sum(z)\r")
    t.child.expect(r"(?s)1036.*qc>", timeout=120)
    assert t.leave() == 0


def test_errors_and_ctrl_c_lose_nothing(start):
    t = start()
    assert t.enter("kept = 5; kept + mising")[0] == "<input 1>:1:18: error: `mising` is not defined"
    assert t.screen.buffer[2][16].fg == "red"
    t.enter("for i = 0..3", prompt="...")
    t.enter("kept = 0", key=CTRL_C)
    t.child.send('n = 1; print "started"; while true; n = 2; end\r')
    t.wait(lambda: "started" in t.lines)
    assert t.enter(key=CTRL_C)[-1] == "interrupted"
    t.enter("y = zeros(64); spin = __kernel__ (y : vec, pos : int) -> (while true; y[pos] += 1; end);")
    t.child.send('print "launched"; parallel_do(64, y, spin)\r')
    t.wait(lambda: "launched" in t.lines)
    assert t.enter(key=CTRL_C)[-1] == "interrupted"
    assert "no closing quote" in t.enter('print("half)')[0]
    assert t.enter("kept + (n > 0)") == ["6"]
    assert t.leave() == 0


def test_ctrl_c_loses_no_launch_that_was_put_off(start):
    t = start()
    t.child.send('a = ones(1500, 1500) + 1; b = a .* a; print "started"; while true; n = 2; end\r')
    t.wait(lambda: "started" in t.lines)
    assert t.enter(key=CTRL_C)[-1] == "interrupted"
    assert t.enter("sum(b) + 1") == ["9000001"]


def test_no_colour_on_request(start):
    t = start(NO_COLOR="1")
    t.enter("mising")
    assert {cell.fg for cell in t.screen.buffer[2].values()} == {"default"}


def test_staying_after_a_script(start, tmp_path):
    (tmp_path / "a.q").write_text('gain = 3\nfunction y = f(x); y = gain * x; end\nerror("stop")')
    t = start("-i", "a.q")
    assert "error: stop" in t.lines[0]
    assert t.enter("gain += 1; f(2)") == ["8"]
    assert t.leave("exit(3)\r") == 3


def test_edited_files_are_loaded_again(start, tmp_path):
    (tmp_path / "a.q").write_text('import "b.q"\nfunction [] = main(); print "wrong"; end\nprint f(), k')
    (tmp_path / "b.q").write_text('import "c.q"')
    (tmp_path / "c.q").write_text("k = 1\nfunction y = f(); y = 1; end")
    t = start()
    assert t.enter(":load a.q") == ["1 1"]
    (tmp_path / "c.q").write_text("k = 2\nfunction y = f(); y = 2; end")
    assert t.enter(":load a.q") == ["2 2"]


def test_pipe_has_no_prompts_and_goes_on_after_errors(qc):
    run = qc(
        stdin="x = 6\r\nx * 7\nprint mising\n%{\n1\n%}\nfor i = 0..1\n print i + _\n x\nend\nif x", status=1
    )
    assert run.stdout == "42\n6\n7\n"
    assert re.findall("error: (.*)", run.stderr) == ["`mising` is not defined", "this `if` has no `end`"]
    assert qc(stdin="").stdout == ""
    assert "give a file" in qc("run", status=2).stderr


def test_redefinition_leaves_no_stale_code(qc, device):
    use = "parallel_do(3, y, fill)\ny\nfor i = 0..99999; z[i] = shape(i); end\nz[2]\n"
    text = "y = zeros(3)\nz = zeros(100000)\n" + KERNEL
    text += "function r = shape(i); r = i * gain; end\ngain = 2\n" + use
    text += "function r = shape(i); r = -i; end\n" + use
    text += "shape = i -> 7\n" + use
    text += "function r = shape(i); r = 1; end\n" + KERNEL.replace("shape(pos)", "shape(pos) + 1") + use
    expected = ["[0,2,4]", "4", "[0,-1,-2]", "-2", "[7,7,7]", "7", "[2,2,2]", "1"]
    assert qc("--device", device, stdin=text).stdout.split() == expected


def test_a_misspelt_name_in_a_function_gets_a_suggestion(qc):
    assert "did you mean `numel`" in qc(stdin="function y = f(x); y = numle(x); end\nf(1)\n", status=1).stderr


def test_help(qc):
    assert all(
        name in qc(stdin="help\n").stdout
        for name in [":vars", ":load", ":device", ":time", ":code", ":reset"]
    )
    assert "imfilter(" in qc(stdin="help imfilter\n").stdout
    text = "% Doubles x.\nfunction y = twice(x : vec); y = 2 * x; end\nhelp twice\nhelp = 3\nhelp\n"
    assert qc(stdin=text).stdout == "twice(x : vec), defined at <input 1>:2\n Doubles x.\n3\n"
    assert "did you mean `:vars`" in qc(stdin=":var\n", status=1).stderr


def test_vars_and_reset(qc):
    text = 'n = 3\nname = "x"\nm = ones(20, 30)\nfunction y = f(a); y = a; end\n:vars\n:reset\n:vars\nf(1)\n'
    run = qc(stdin=text, status=1)
    assert run.stdout.splitlines() == [
        "f     function f(a)",
        "m     mat of size [20,30], from 1 to 1",
        "n     int 3",
        'name  string "x"',
    ]
    assert "`f` is not defined" in run.stderr


def test_device_time_and_explain(qc):
    text = (
        "shape = i -> i\ny = zeros(3)\n" + KERNEL + ":device reference\n:explain\nparallel_do(3, y, fill)\n"
    )
    run = qc(stdin=text + ":device nowhere\n:device\n:explain off\n:time sum(y)\n", status=1)
    *lines, elapsed = run.stdout.splitlines()
    assert lines == [
        "the device is reference",
        "explain is on",
        "the device is reference",
        "explain is off",
        "3",
    ]
    assert re.fullmatch(r"\d+\.\d+ ms", elapsed)
    assert ": kernel: " in run.stderr and "nowhere" in run.stderr


@pytest.mark.parametrize(
    ("target", "mark"), [("", "define "), ("opencl", "kernel void"), ("cuda", "__global__")]
)
@pytest.mark.parametrize("launch", ["", "parallel_do(3, zeros(3), fill)\n"])
def test_code(qc, launch, target, mark):
    text = "function r = shape(i); r = i; end\n" + KERNEL + launch + f":code fill {target}\n"
    assert mark in qc("--device", "cpu", stdin=text).stdout


FAILING = """gain = 2; x = "top"; later = "top"
function y = inner(x)
    scaled = gain * x
    y = reshape(scaled, 5, 5)
    later = 1
end
function y = outer(n)
    try; inner(0); catch; end
    y = inner([n, n])
end
function y = seen(); y = x + num2str(gain); end
outer(3)
"""


def after_error(qc, script, entries, *flags):
    (qc.folder / "a.q").write_text(script)
    return qc("--device", "cpu", *flags, "-i", "a.q", stdin="\n".join(entries) + "\n", status=1)


def test_the_prompt_opens_in_the_function_that_failed(qc):
    entries = ["x", "later", "scaled += 1; scaled", ":up", "n", "x", ":top", "n", ":debug", "scaled"]
    run = after_error(qc, FAILING, entries)
    assert run.stdout.split() == ["[3,3]", "[7,7]", "3", '"top"', "[7,7]"]
    assert "You are in `inner` at a.q:4, and can look at its variables: scaled, x." in run.stderr
    assert "You are in `outer` at a.q:9" in run.stderr
    assert "`later` has no value yet" in run.stderr and "`n`" in run.stderr


def test_functions_go_on_seeing_the_top_level(qc):
    entries = ["gain = 5; x = 0; z = 1; seen()", "function y = f(); y = x; end", "f()", "x", ":top", "z"]
    assert after_error(qc, FAILING, entries).stdout.split() == ['"top5"', '"top"', "0", "1"]


def test_an_error_in_a_compiled_loop_leaves_its_variables(qc):
    script = """function [] = main()
        x = 0..999; total = 0; t = -1; count = 0
        for k = 0..999; t = 2 * k; count += t > 9; end
        for i = 0..1000; total += x[i]; end
    end"""
    run = after_error(qc, script, ["print i, total, count", "t"], "--disable-pass", "loop-costs")
    assert run.stdout == "1000 499500 995\n" and "`t` has no value" in run.stderr


def test_an_error_in_a_kernel_leaves_the_function_that_launched_it(qc):
    script = "function [] = main()\nn = 4; parallel_do(n, __kernel__ (pos) -> assert(pos < 3))\nend"
    assert after_error(qc, script, [":device reference", "n"]).stdout.endswith("\n4\n")


def test_an_error_at_the_prompt_is_entered_on_request(start):
    t = start()
    assert "no error has happened" in t.enter(":debug")[0]
    t.enter('a = 1; f = a -> error("no");')
    assert t.enter("f(7)")[-1] == ":debug shows the variables of a lambda"
    assert t.enter("a") == ["1"]
    t.enter(":debug")
    assert t.enter("a") == ["7"]
    t.enter(":reset")
    assert "no error has happened" in t.enter(":debug")[0]
