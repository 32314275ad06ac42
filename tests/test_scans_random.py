"""Generates scans, compactions and nests that need splitting, with near misses of each, and compares each
device with the interpreter.

Every value is a small whole number, so no order of summation rounds. QC_LOOP_SEEDS=100:200 tries other seeds.
"""

import os
import random
import re

import pytest

SEEDS = range(*map(int, os.environ.get("QC_LOOP_SEEDS", "0:1").split(":")))
NESTS = {"cpu": 48, "opencl": 6}

PRELUDE = """
function y = pattern(shape, salt)
    y = reshape(mod((0..prod(shape)-1) * (7 + salt) + floor((0..prod(shape)-1) / 5), 23) - 5, shape) * 1.0
end
n = 21
"""

SETUP = """    a = pattern([n,n], 0); b = pattern([n,n], 1); x = pattern([n*n], 2); v = int(pattern([n*n], 3))
    y{mode} = zeros({room}); z = vec[int](n*n); pairs = zeros(3*n*n, 2); w = zeros(2); holes = copy(x)
    holes[0..3..n*n-1] = nan; holes[0..12] = nan
    s = {start}; k = {first}; q = 0; c = 0; m = {extreme}; bits = 5; t = -1; at = -1; p = {pivot}"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.is_wild = self.random.random() < 0.35

    def either(self, tame, wild):
        return self.pick(tame + wild * self.is_wild)

    def value(self):
        return self.either(["x[I]", "v[I]", "3", "mod(I, 4)", "x[n*n-1-I]"], ["x[v[I]]", "z[I]", "mod(s, 5)"])

    def condition(self):
        tame = [f"{self.value()} > {self.pick([-9, 2, 9, 16, 99])}", "mod(I, 3) == 0", "x[I] > 1 && v[I] < 9"]
        return self.either(tame * 2, ["k < 30", "s > 40", "x[I] != y[max(k-1, 0)]", "rand() < 0.5"])

    def step(self):
        tame = [
            "s += {value}; z[I] = s",
            "z[I] = s; s -= {value}",
            "if {condition}; s += {value}; else; s -= 1; end; x[I] = s",
            "m = max(m, holes[I]); holes[I] = m",
            "m = min({value}, m); z[I] = m",
            "e = holes[I]; if e {order} m; m = e; at = I; end; holes[I] = m",
            "bits = xor(bits, v[I]); z[I] = bits",
            "if {condition}; y[k] = {value}; k += 1; end",
            "if {condition}; y[k] = s; k += 1; t = I; end",
            "if {condition}; k += 1; y[k] = I; else; z[q] = I; q += 1; end",
            "if {condition}; y[k] = I; y[k+1] = {value}; k += 2; end",
            "if {condition}; y[2*q] = I; y[2*q+1] = {value}; q += 1; end",
            "if {condition}; pairs[q,:] = [I, {value}]; q += 1; end",
            "for r = 1..mod(v[I] + 5, 3); pairs[q,1] = r; q += 1; end",
            "if {condition}; x[q] = x[I]; q += 1; end",
            "c += k + {value}",
            "w[0] = {value}; w[1] = q; q += v[I] > 3; z[I] = w[0] + w[1]",
            "z[I] = z[I-1] + {value}",
            "v[I] += v[I-1]",
        ]
        wild = [
            "y[k] = {value}; if {condition}; k += 1; end",
            "if {condition}; y[k] = I; y[k+1] = 7; k += 1; end",
            "if x[I] != x[I-1]; k += 1; x[k] = x[I]; end",
            "if {condition}; y[k] = I; k += v[I]; end",
            "old = k; if {condition}; y[k] = I; k += 1; end; if {condition}; k = old; end",
            "if {condition}; k -= 1; end",
            "if {condition}; s = 0; end",
            "y[k] += 1",
            "z[I] = {value}; s += z[I]; x[I] = s",
            "s = {value} - s; z[I] = s",
            "assert(s < 300)",
        ]
        return self.either(tame, wild).format(
            value=self.value(), condition=self.condition(), order=self.pick([">", ">=", "<", "<="])
        )

    def scan(self):
        body = "; ".join(self.step() for _ in range(self.pick([1, 1, 1, 2, 2, 3])))
        if self.random.random() < 0.3:
            last = self.pick(["n-1", "i"])
            return f"for i = 0..n-1; for j = 1..{last}; {body.replace('I', '(i*n+j)')}; end; end"
        items = self.pick(["1..n*n-1", "1..n*n-1", "5..2..300", "n*n-1..-1..1"])
        return f"for i = {items}; {body.replace('I', 'i')}; end"

    def split(self):
        elements = ["a[i,K]", "a[K,j]", "a[K,K]", "a[i,j]", "b[i,j]", "x[i*n+K]", "x[K*n+j]", "h"]
        terms = [self.either(elements, ["a[j,K]", "a[i,0]", "a[n-1-K,j]", "g"]) for _ in range(3)]
        forms = ["{y} = mod({} + 2 * {} + {}, 19)", "{y} = min({y}, {} + {})", "if {} < {}; {y} = {}; end"]
        body = self.pick(forms).format(*terms, y=self.pick(["a[i,j]", "a[i,j]", "x[i*n+j]"]))
        rows, columns = (self.pick(["0..n-1"] * 3 + ["K..n-1", "K+1..n-1", "2..15", "0..K"]) for _ in "ij")
        columns = self.either([columns] * 3, ["0..i", "n-1..-1..0"])
        inner = f"h = {self.either(['i'], ['a[i,K]'])}; for j = {columns}; {body}; end"
        nest = f"for i = {rows}; {self.pick([inner] * 4 + [f'if i != K; {inner}; end'])}; end"
        if self.random.random() < 0.3:
            return "g = 2; " + nest.replace("K", "p")
        return f"for l = 0..n-1; g = {self.pick(['l', 'a[l,l]'])}; {nest}; end".replace("K", "l")

    def table(self):
        carry = self.either(
            ["r += b[i,j]", "r = max(r, b[i,j])", "r = mod(3*r + j, 7)"], ["r += mod(a[i,j], 3)"]
        )
        use = self.either(["a[i,j] = a[i-1,j] + r", "a[i,j] = max(a[i-1,j], r)"], ["a[i,j] = a[i-1,j-1] + r"])
        body = self.pick([f"{carry}; {use}", f"{use}; {carry}"])
        start, items = self.pick(["0", "b[i,0]"]), self.pick(["1..n-1", "n-1..-1..2"])
        return f"for i = 1..n-1; r = {start}; for j = {items}; {body}; end; end"

    def function(self, name, kind):
        setup = SETUP.format(
            mode=self.pick(["", "", "", " : 'safe", " : 'circular"]),
            room=self.pick(["6*n*n", "6*n*n", "6*n*n", "150"]),
            start=self.pick(["0", "2.0", "int64(-7)"]),
            first=self.either(["0", "3", "int64(0)"], ["-1", "0.0", "2147483640"]),
            extreme=self.pick(["-inf", "4.0", "nan"]),
            pivot=self.pick([0, 7, 20]),
        )
        return f"""function [] = {name}()
{setup}
    seed(1)
    try
        {kind(self)}
    catch message
        print message
    endtry
    print a, x, v, y, z, pairs[0..n*n,:], w, holes, s, k, q, c, m, bits, t, at, "#"
end"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_scans_and_splits_mean_what_they_mean_in_order(qc, device, seed):
    if device == "reference":
        pytest.skip("it is the standard")
    count = NESTS.get(device, NESTS["cpu"])
    kinds = [Program.scan, Program.split, Program.scan if device == "cpu" else Program.table]
    functions = [Program(1000 * seed + i).function(f"nest{i}", kinds[i % 3]) for i in range(count)]
    script = "\n".join([PRELUDE, *functions, *(f"nest{i}()" for i in range(count))])

    expected = qc.script(script, device="reference").stdout
    flags = ("--explain", "--verify-ir", "--disable-pass", "loop-costs")
    # PoCL takes many seconds to compile the barriers of a team.
    flags += ("--disable-pass", "teams") * (device == "opencl")
    run = qc.script(script, *flags, device=device, env={"QC_SMALL_THRESHOLDS": "1"})

    results = [re.sub(r"-0\b", "0", text).split("#")[:-1] for text in (run.stdout, expected)]
    for function, got, wanted in zip(functions, *results, strict=True):
        same = got == wanted
        assert same, function
    if device == "cpu":
        assert len(re.findall(r"runs of \d+ iterations", run.stderr)) >= count / 8
        assert "around one iteration" in run.stderr
    elif seed == 0:
        assert "a first launch tabulates" in run.stderr
