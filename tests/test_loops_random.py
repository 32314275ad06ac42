"""Generates loop nests, independent and dependent, and compares each device with the interpreter.

Every value is a small whole number, so no order of summation rounds. QC_LOOP_SEEDS=100:200 tries other seeds.
"""

import os
import random
import re

import pytest

SEEDS = range(*map(int, os.environ.get("QC_LOOP_SEEDS", "0:2").split(":")))
NESTS = {"cpu": 40, "opencl": 4}
SIZE = 24

PRELUDE = f"""
function y = pattern(shape, salt)
    y = reshape(mod((0..prod(shape)-1) * (7 + salt) + floor((0..prod(shape)-1) / 5), 23) - 5, shape) * 1.0
end
function y = twice(x)
    y = 2 * x
    if y > 9; y -= 7; end
end
n = {SIZE}
"""

SETUP = """    a = pattern([n,n], 0); b = pattern([n,n], 1); u = pattern([n*n], 2); v = pattern([n*n], 3)
    im = pattern([n,n,3], 4); w = zeros(3); h = zeros(7); p = vec[int](n*n); p[:] = abs(pattern([n*n], 5))
    m : '{mode} = {alias}
    s = 3; c = 0; hi = -2.0; t = 1.0; at = -1; best = {best}; k = 0; i = -1; j = -1; l = -1
    q = [0.0, 1.0, 2.0]; half = n / 2"""


class Nest:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.counters = []
        self.is_wild = self.chance(0.45)

    def chance(self, probability):
        return self.random.random() < probability

    def index(self):
        x, y = self.pick(self.counters), self.pick(self.counters)
        tame = [x, x, f"{x}+1", f"{x}-1", f"n-1-{x}", "3"]
        wild = [
            f"2*{x}",
            f"2*{x}+1",
            f"{x}+{y}",
            f"{x}-{y}+half",
            f"p[{x}]",
            f"mod({x}*5,n)",
            f"min({x}+2,n-1)",
        ]
        wild += [f"floor({x}/2)", f"{x}+half", f"max({x}-3,0)", f"{x}+{self.random.randint(-4, 4)}"]
        return self.pick(tame + wild * self.is_wild)

    def flat_index(self):
        return self.pick(
            [self.index(), f"({self.index()})*n+{self.index()}", f"({self.index()})*8+{self.index()}"]
        )

    def element(self, matrices, vectors):
        if self.chance(0.6):
            return f"{self.pick(matrices)}[{self.index()},{self.index()}]"
        return f"{self.pick(vectors)}[{self.flat_index()}]"

    def target(self):
        if self.is_wild and self.chance(0.5):
            return self.element("aam", "u")
        x, y = self.counters[0], self.counters[min(1, len(self.counters) - 1)]
        return self.pick([f"a[{x},{y}]", f"a[{y},{x}]", f"u[{x}*n+{y}]"])

    def value(self, depth=2):
        if depth == 0 or self.chance(0.3):
            if self.is_wild and self.chance(0.35):
                return self.pick([self.element("am", "u")] * 4 + ["t", "s", "k", "w[1]", "best"])
            return self.pick(
                [self.element("bbm", "v"), self.pick(self.counters), str(self.random.randint(1, 5))]
            )
        forms = ["({} + {})", "({} - {})", "mod({} * {}, 13)", "max({}, {})", "(twice({}) + {})"]
        return self.pick(forms).format(self.value(depth - 1), self.value(depth - 1))

    def condition(self):
        x, y = self.pick(self.counters), self.pick(self.counters)
        forms = [
            f"{x} > 2 && {y} < n-4",
            f"{x} != 1",
            f"{x} == {y}",
            f"mod({x},3) == 0",
            f"{x} < {y} || {x} > 9",
        ]
        return self.pick(forms + [f"{self.value(1)} > 4"] * 3)

    def statement(self, depth):
        value, target = f"mod({self.value()}, 17)", self.target()
        x = self.pick(self.counters)
        search = self.pick([">", ">=", "<", "<="])
        choices = [f"{target} = {value}"] * 6 + [
            f"{target} {self.pick(['+=', '-=', '^^=', '__='])} {value}",
            f"{target} = {target} + {value}",
            f"h[mod(abs({value}), 7)] {self.pick(['+=', '+=', '^^='])} {x}",
            f"s {self.pick(['+=', '-=', '= s +'])} {value}",
            "c += 1",
            f"{target} = floor(9 * rand())",
            f"hi = max(hi, {value})",
            f"t = {value}; {target} = t",
            f"t = {self.condition()} ? {value} : t",
            f"at = {x}",
            f"e = {value}; if e {search} best; best = e; at = {x} * 100 + {self.counters[-1]}; end",
            f"for z = 0..2; w[z] = {value} + z; end; {target} = w[0] - w[2]",
            f"e = 0; for z = -1..1; e += m[{x}+z,{self.index()}]; end; {target} = mod(e, 19)",
            f"u[mod(k, n*n)] = {value}; k += 1",
            f"u[k] = {value}; k += 1",
            f"im[{self.counters[0]},{self.counters[-1]},0..2] = [1,2,3] * {value}",
            f"q = q + im[{self.index()},{self.index()},:]",
        ]
        if self.is_wild:
            jump = self.pick(["continue", "continue", "break"])
            choices += [
                f"if {self.condition()}; {jump}; end",
                f"s = mod(3*s + {value}, 101)",
                f"w[mod({x},3)] = {value}",
            ]
            choices += [f"e = {value}; while e > 2; e -= 3; c += 1; end"]
        if depth > 0 and self.chance(0.25):
            otherwise = f"else; {self.statement(depth - 1)}; " if self.chance(0.4) else ""
            return f"if {self.condition()}; {self.statement(depth - 1)}; {otherwise}end"
        return self.pick(choices)

    def items(self):
        choices = ["1..n-2"] * 4 + ["1..half-1", "n-2..-1..1", "1..2..n-2", "2..9", "1..3"]
        if self.counters:
            outer = self.counters[-1]
            choices += [f"1..{outer}", f"{outer}+1..n-2", f"max(1,{outer}-2)..min(n-2,{outer}+2)"]
        return self.pick(choices + ["0..n-1", "5..4", "[4,2,9,2]", "3..3"] * self.is_wild)

    def loop(self, names):
        lines = [f"for {names[0]} = {self.items()}"]
        self.counters.append(names[0])
        if names[1:]:
            lines += [self.statement(1)] * self.chance(0.15) + self.loop(names[1:])
            lines += [self.statement(1)] * self.chance(0.15)
        else:
            lines += [self.statement(2) for _ in range(self.pick([1, 1, 2, 2, 3]))]
        self.counters.pop()
        return ["    " + line for line in lines + ["end"]]

    def function(self, name):
        mode = self.pick(["mirror", "circular", "safe", "clamped"])
        setup = SETUP.format(
            mode=mode, alias=self.pick("ab" if self.is_wild else "b"), best=self.pick(["3.0", "9"])
        )
        variables = [
            x for x in ["s", "c", "hi", "t", "at", "best", "k", "i", "j", "l", "q"] if self.chance(0.8)
        ]
        return [
            f"function [] = {name}()",
            setup,
            "    try",
            *self.loop("ijl"[: self.pick([1, 2, 2, 2, 3])]),
            "    catch message",
            "        print message",
            "    endtry",
            f"    print {', '.join(['a', 'b', 'u', 'im', 'w', 'h', *variables])}",
            '    print "#"',
            "end",
        ]


class Recurrence(Nest):
    """Stays in order: elements follow from their neighbours, and short branches test the data."""

    def neighbour(self):
        x, y = self.counters[0], self.counters[-1]
        down, along = self.pick(["", "", "-1", "+1"]), self.pick(["", "", "-1", "-1", "+1"])
        return self.pick([f"a[{x}{down},{y}{along}]"] * 3 + [f"u[{x}*n+{y}{along}]"])

    def target(self):
        cursors = ["u[k]", "u[k]", "v[n*n-1-c]", "p[k]", "h[c]", "m[k,s]", "w[1]"]
        return self.pick(cursors) if self.chance(0.3) else self.neighbour()

    def value(self, depth=1):
        if depth > 0 and self.chance(0.3):
            return f"({self.value(0)} {self.pick('+-')} {self.value(0)})"
        x, y = self.counters[0], self.counters[-1]
        return self.pick([self.target()] * 4 + [f"b[{x},{y}]", f"b[{x},{y}-2]", "t", "s", "2"])

    def condition(self):
        test = f"{self.value(0)} {self.pick(['<', '>', '==', '>='])} {self.pick([self.value(0), '4'])}"
        return self.pick([test] * 4 + [f"{self.counters[-1]} > 1 && {test}", f"{test} || t > 9"])

    def statement(self, depth):
        target, value = self.target(), f"max(min({self.value()}, 20), -9)"
        if depth > 0 and self.chance(0.6):
            then = self.pick([self.statement(depth - 1)] * 2 + [f"{target} = {self.value(0)}"])
            otherwise = self.pick([self.statement(depth - 1), f"{target} = {self.value(0)}", None])
            return f"if {self.condition()}; {then}; {f'else; {otherwise}; ' if otherwise else ''}end"
        return self.pick(
            [f"{target} = {value}"] * 4
            + [f"{target} += 1", f"t = {value}", f"{target} = t; k += 1", "c += 1", "s = 3 - s"]
            + [f"assert({self.value(0)} < 19)"] * self.is_wild
        )

    def items(self):
        return self.pick(["1..n-2"] * 5 + ["n-2..-1..1", "2..n-3"] + ["0..n-1"] * self.is_wild)

    def loop(self, names):
        lines = super().loop(names[:2])
        return lines if self.counters else ["    {!serial for}", *lines]


def compare_with_interpreter(qc, device, kind, seed, *flags, env=None):
    """Returns the run on the device."""
    count = NESTS.get(device, NESTS["cpu"])
    functions = ["\n".join(kind(1000 * seed + i).function(f"nest{i}")) for i in range(count)]
    script = "\n".join([PRELUDE, *functions, *(f"nest{i}()" for i in range(count))])

    expected = qc.script(script, device="reference").stdout
    run = qc.script(script, *flags, "--verify-ir", "--disable-pass", "loop-costs", device=device, env=env)

    results = [re.sub(r"-0\b", "0", text).split("#")[:-1] for text in (run.stdout, expected)]
    for function, got, wanted in zip(functions, *results, strict=True):
        same = got == wanted
        assert same, function
    return run


@pytest.mark.parametrize("seed", SEEDS)
def test_random_recurrences_mean_what_they_mean_with_branches(qc, seed):
    env = {"QC_SMALL_THRESHOLDS": "1"} if seed % 2 else None
    run = compare_with_interpreter(qc, "cpu", Recurrence, seed, "--dump-ir", env=env)
    assert "masked" in "".join(re.findall(r"^after predicate:.*?^}", run.stderr, re.M | re.S))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_nests_mean_what_they_mean_in_order(qc, device, seed):
    if device == "reference":
        pytest.skip("it is the standard")
    count = NESTS.get(device, NESTS["cpu"])
    run = compare_with_interpreter(qc, device, Nest, seed, "--explain")
    verdicts = re.findall(r"script\.q:\d+: (parallel|serial|interpreted)", run.stderr)
    assert len(verdicts) == count
    if count == NESTS["cpu"]:
        assert verdicts.count("parallel") >= count / 4
        assert verdicts.count("serial") >= count / 10
