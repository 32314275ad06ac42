"""Every kind of value in every place of host code gives a result or an error, alike on each device."""

import os
import random

VALUES = """3 -1 2.5 nan 1i 1e18 int64(9e18) "ab" "" [] [1,0] ([0,1,1]>0) (0..1) (3..2) (0..400) uint8([1,2])
ones(1,1) ones(2,1) ones(2,2) zeros(0,3) ones(2,2,2) ones(20,20) (ones(20,20)>0) cell(2) `1,2' object() sqrt
(x->x)""".split()
FORMS = """x = {}; y = x[{}]
x = {}; y = x[{}, {}]
x = {}; x[{}] = {}; y = x
x = {}; x[{}] += {}; y = x
x = {}; x[{}, :] = {}; y = x
x = {}; x *= {}; y = x
x = {}; x |= {}; y = x
x = {}; y = x({})
x = {}; x.f = {}
x = {}; y = x[x > 0] + {}
x : 'safe = {}; y = x[{}]; x[{}] = 1
x : 'mirror = {}; y = x[{}, {}]; x[{}] = 2
x : vec3 = {}; y = x + {}
x : mat = {}; y = x[{}]
x : int = {}; y = x
y = {} ? {} : {}
y = [{}, {}, {}]
y = numel({}..({})..{})
y = {} && {}
y = {} * {}
y = clamp({}, {}, {})
y = sum({} + {})
[y, z] = {}
for k = {}; y = k; end
match {} with | 1 -> y = 1; | "a" -> y = 2; end
f = (a : cube, b = 1, ...rest) -> a; y = f({}, {}, {})
parallel_do({}, {}, {})""".splitlines()
TRIAL = """function [] = trial{0}()
    y = 0
    try
        {1}
        print "result", {0}, y
    catch message
        print "error", {0}, message
    end
end
trial{0}()
"""


def random_lines(count):
    draw = random.Random(os.environ.get("QC_TEST_SEED", "1"))
    return [draw.choice(FORMS).format(*draw.choices(VALUES, k=4)) for _ in range(count)]


def trials(lines):
    return "".join(TRIAL.format(number, line) for number, line in enumerate(lines))


def test_no_value_in_any_place_kills_qc(qc):
    lines = random_lines(3000)
    script = trials(lines)
    output = qc.script(script, device="reference").stdout

    verdicts = [line.split()[0] for line in output.splitlines() if line.startswith(("result ", "error "))]
    assert len(verdicts) == len(lines)
    assert min(verdicts.count("result"), verdicts.count("error")) > len(lines) // 10
    assert qc.script(script, device="cpu").stdout == output
