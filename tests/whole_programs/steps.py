"""The statements in the body of a host loop."""

from .elements import Elements
from .scope import INTEGERS, REALS, Array, block
from .slices import Rows, window

PLAIN_STARTS = ["0", "0", "3", "-5", "2.5", "0.0", "(2 > 1)", "int8(-3)", "uint8(200)", "double(1.5)"]
PLAIN_STARTS += ["int16(-300)", "uint16(9)", "int64(4)"]
# Exact beside integers, but not beside a scalar.
WIDE_STARTS = ["16777217", "2147483600", "5000000001", "uint32(4294967290)", "uint32(7)", "uint64(9)", "-5"]
VECTOR_STARTS = ["[0, 0, 0]", "[0.5, 1.0, 2.0]", "uint8([1, 2, 250])", "0"]
ANY_STARTS = [*PLAIN_STARTS, *WIDE_STARTS, *VECTOR_STARTS, "1 + 2i"]
SUMS = ["{s} += {term}", "{s} += {term}", "{s} -= {term}", "{s} = {s} + {term}", "{s} = {term} + {s}"]
EXTREMES = ["{s} = max({s}, {term})", "{s} = min({term}, {s})", "{s} ^^= {term}", "{s} __= {term}"]
EXTREMES += ["{s} = {term} > {s} ? {term} : {s}"]
BITS = ["{s} |= {term}", "{s} &= {term}", "{s} ~= {term}", "{s} = xor({s}, {term})"]
FLAGS = [
    "{s} = {condition} && {s}",
    "{s} = {s} && {condition}",
    "{s} = {s} || {condition}",
    "{s} = {value} || {s}",
    "{s} = ({element} < 99) && {s}",
    "{s} = !{s}",
    "{s} *= {condition}",
    "if {condition}; {s} = false; end",
]
LAST = [
    "{s} = {condition} ? {term} : {s}",
    "{s} = {condition} ? {s} : {term}",
    "if {condition}; {s} = {term}; end",
    "{s} = {term}",
]
BY_PATH = [
    "{t} = {anything}\nif {condition}; {t} = {anything}; end",
    "{t} = {condition} ? {anything} : {anything}",
    "if {condition}; {t} = {typed}; elseif {condition}; {t} = {typed}; else; {t} = {anything}; end",
]
# Each shows something of the type or the size.
PROBES = ["real(sum({t}))", "numel({t})", "by_type({t})", "by_width({t})", "any(real({t} - 20) > 0)"]
SCRATCH = [
    "{w}[0] = {bounded}\n{w}[1] = {counter}\n{target} = mod({w}[0] - {w}[1], 17)",
    "{w}[0] = mod({counter} + {counter}, 50)\n{target} = {w}[0]",
    "for {z} = 0..2; {w}[{z}] = {bounded} + {z}; end\n{target} = {w}[0] - {w}[2]",
    "{w}[:] = mod({short}, 9)\n{target} = sum({w})",
    "if {condition}; {w}[1] = {bounded}; end\n{target} = {w}[1]",
    "{w}[mod({counter}, 3)] = {bounded}",
]
# These round once, or are exact only if the library avoids overflow on the way.
ROUNDED = [
    "mean(mod({short}, 16))",
    "norm(mod({short}, 16))",
    "{bounded} / 7",
    "sqrt(abs({bounded}))",
    "mean([1, 1] * (2.0^127 * sign({value})))",
    "norm([3, 4] * (2.0^-80 * sign({value})))",
    "norm([3, 4] * (2.0^70 * sign({value})))",
    "mean([2147483647, 2147483647] - int({bounded} > 0))",
]


class Steps(Elements):
    def step(self):
        kinds = [self.store] * 7 + [self.sum] * 4 + [self.last, self.by_path, self.branch] * 2
        kinds += [self.extreme, self.bits, self.product, self.flag, self.search, self.scatter, self.scratch]
        kinds += [self.running_index, self.scan, self.temporary, self.rounded, self.inner_loop, self.sharing]
        kinds += [self.bare_call, self.pixel, self.rows, self.rows, self.rows, self.window, self.window]
        if self.is_wild:
            kinds += [self.jump, self.recurrence] * 3
        if self.may_fail:
            kinds += [self.running_index, self.failure] * 2
        return self.pick(kinds)()

    def carried(self, starts, is_read=True):
        name = self.scope.declare("s", self.pick(starts))
        if is_read:
            self.running.append(f"int(mod({name}, 13))")
        return name

    def target(self):
        array = self.scope.array(self.shape(), fresh=0.2 if self.is_wild else 0.7)
        self.written.append(array)
        return self.place(array, is_written=True)

    def integer(self):
        type = self.pick(INTEGERS)
        if self.chance(0.5):
            return self.expand("integer", type + "({bounded})")
        shape = self.shape()
        return self.place(Array(self.scope.declare("a", self.scope.data(shape, type), is_array=True), shape))

    def anything(self):
        forms = ["{typed}", "{typed}", "{bounded}", "{counter}", "{condition}", "mod({short}, 9)"]
        return self.expand("anything", self.pick([*forms, "complex({bounded}, 1)", "{number}"]))

    def store(self):
        forms = ["{y} = {bounded}"] * 4 + ["{y} = {element}", "{y} = {y} + {bounded}"]
        forms += [f"{{y}} {self.pick(['+=', '-=', '^^=', '__='])} {{bounded}}"] * 2
        forms += [self.pick(["{y} = floor(8 * rand())", "put({matrix}, {counter}, {counter}, {bounded})"])]
        return self.line(self.pick(forms), y=self.target())

    def pixel(self):
        cube = self.scope.array(self.scope.cube)
        row, column = (self.index(self.counters[-d], cube.shape[d], False) for d in (0, 1))
        return self.line(f"{cube.name}[{row}, {column}, 0..2] {self.pick(['=', '+='])} mod({{short}}, 9)")

    def rows(self):
        return Rows(self).statement()

    def window(self):
        return window(self, self.target())

    def sum(self):
        starts, term = self.pick(
            [(PLAIN_STARTS, term) for term in ("{element}", "{bounded}", "{typed}", "{condition}")]
            + [(WIDE_STARTS, "{integer}")] * 2
            + [(VECTOR_STARTS, "mod({short}, 9)"), (["0", "1 + 2i", "0.5"], "complex({bounded}, 1)")]
        )
        term = self.expand("", term)
        s = self.carried(starts, is_read=starts in (PLAIN_STARTS, WIDE_STARTS))
        return self.line(self.pick(SUMS), s=s, term=term)

    def extreme(self):
        term = self.pick([self.element, self.typed])()
        return self.line(self.pick(EXTREMES), term=term, s=self.carried(PLAIN_STARTS + WIDE_STARTS))

    def scan(self):
        update, term = self.pick(SUMS + EXTREMES), self.pick([self.bounded, self.integer])()
        form = self.pick([update] * 2 + [f"if {{condition}}; {update}; end"]) + "\n{target} = mod({s}, 17)"
        return self.line(form, s=self.carried(PLAIN_STARTS), term=term)

    def bits(self):
        starts = ["0", "-1", "uint8(255)", "(2 > 1)", *WIDE_STARTS]
        return self.line(self.pick(BITS), term=self.integer(), s=self.carried(starts))

    def product(self):
        starts, term = self.pick(
            [
                (PLAIN_STARTS, "({condition} ? -1 : 1)"),
                (["1", "uint32(3)", "int64(-1)", "uint8(1)"], "(2 * int({bounded}) + 1)"),
                (["1", "1i", "2.5"], "({condition} ? 1i : -1)"),
            ]
        )
        term, s = self.expand("", term), self.carried(starts, is_read=False)
        return self.line(self.pick(["{s} *= {term}", "{s} = {s} * {term}"]), s=s, term=term)

    def flag(self):
        return self.line(
            self.pick(FLAGS), s=self.carried(["true", "false", "(2 > 1)", "(2 < 1)", "5", "0.5"])
        )

    def last(self):
        term = self.anything() if self.chance(0.6) else self.counter()
        return self.line(self.pick(LAST), term=term, s=self.carried(ANY_STARTS, is_read=False))

    def search(self):
        term, order = self.pick([self.element, self.typed, self.bounded])(), self.pick([">", ">=", "<", "<="])
        form = "{t} = {term}\nif {t} {order} {s}; {s} = {t}; {at} = {counter} * 100 + {counter}; end"
        s, at = self.carried(PLAIN_STARTS), self.carried(["-1", "0.5"])
        return self.line(form, t=self.local(), term=term, order=order, s=s, at=at)

    def local(self):
        return self.scope.show(self.scope.name("t"), may_be_unset=True)

    def temporary(self):
        forms = [
            "{t} = {bounded}\n{target} = {t}",
            "[{t}, {u}] = ordered({bounded}, 4)\n{target} = {u} - {t}",
        ]
        forms += ["{t} = mod({short}, 9)\n{u} = {t}\n{u}[1] = 7\n{target} = {t}[1]"]
        forms += ["{t} : scalar = int({bounded})\n{u} = {t}\n{target} = by_type({u})"]
        return self.line(self.pick(forms), t=self.local(), u=self.scope.name("t"))

    def by_path(self):
        return self.line(f"{self.pick(BY_PATH)}\n{{target}} = mod({self.pick(PROBES)}, 17)", t=self.local())

    def scatter(self):
        bins = self.scope.declare("h", f"vec[{self.pick(REALS)}](7)", is_array=True)
        slot = self.expand("", "{bins}[periodize(int({value}), 7)]", bins=bins)
        forms = ["{y} += 1", "{y} += {bounded}", "{y} ^^= {bounded}", "{y} = {counter}", "{y} = {y} + 1"]
        return self.line(self.pick(forms), y=slot)

    def scratch(self):
        w = self.scope.declare("w", self.pick(["zeros(3)", "[0, 0, 0]", "vec[int](3)"]), is_array=True)
        return self.line(self.pick(SCRATCH), w=w, z=self.local())

    def running_index(self):
        room = 4  # For steps of 2, in a loop that may run twice.
        for counter in self.counters:
            room *= max(counter.high - counter.low + 1, 4)
        out = self.scope.declare("a", f"zeros({room // 14 if self.may_fail else room + 2})", is_array=True)
        forms = ["{out}[{k}] = {bounded}; {k} += 1", "{k} += 2; {out}[{k}] = {bounded}"]
        forms += ["if {condition}; {out}[{k}] = {counter}; {k} += 1; end"]
        return self.line(self.pick(forms), out=out, k=self.carried(["0", "0", "1", "0.0", "uint8(0)"]))

    def rounded(self):
        shape = self.shape()
        out = self.scope.declare("q", f"zeros({list(shape)})", is_array=True, is_rounded=True)
        return self.line(f"{self.place(Array(out, shape), is_written=True)} = {self.pick(ROUNDED)}")

    def inner_loop(self):
        forms = [
            "{t} = 0\nfor {z} = -1..1; {t} += {bounded} * {z}; end\n{target} = {t}",
            "{t} = {bounded}; {z} = 0\nwhile {t} > 2; {t} -= 3; {z} += 1; end\n{target} = {z}",
            "{t} = -1\nfor {z} = 0..3; if {value} < {z}; {t} = {z}; break; end; end\n{target} = {t}",
        ]
        return self.line(self.pick(forms), t=self.local(), z=self.local())

    def sharing(self):
        first, second = (self.scope.declare("w", self.pick(VECTOR_STARTS[:3]), is_array=True) for _ in "12")
        name = self.scope.declare("c", self.pick([second, "[4, 5, 6]"]), is_array=True)
        forms = ["{c} = {condition} ? {a} : [0, 0, 0]", "{c} = {condition} ? {a} : {b}", "{c} = same({a})"]
        forms += ["if {condition}; {c} = {a}; end", "{c} = {a}; {a} = {b}; {b} = {c}", "{c} = {a} + 0"]
        uses = ["{target} = mod({c}[0], 17)", "{c}[1] += 1", "{a}[2] = {bounded}; {target} = {c}[2]"]
        return self.line(f"{self.pick(forms)}\n{self.pick(uses)}", a=first, b=second, c=name)

    def bare_call(self):
        s, log = self.carried(["0", "2.5"]), self.scope.declare("h", "zeros(2)", is_array=True)
        name = self.scope.name("f")
        self.scope.emit(f"function [] = {name}(); {log}[1] += mod({s}, 5) + 1; end")
        return self.line(f"{s} += {{bounded}}\n{name}{self.pick(['', '', '()'])}")

    def branch(self):
        form = "if {condition}\n{first}" + self.pick(["end", "else\n{step}end"])
        return self.line(form, first=block([self.step()]))

    def jump(self):
        return self.line(f"if {{condition}}; {self.pick(['break', 'break', 'continue'])}; end")

    def recurrence(self):
        return self.line("{s} = mod(3 * {s} + {bounded}, 101)", s=self.carried(PLAIN_STARTS))

    def failure(self):
        forms = ["assert({value} < 12)", "{target} = as_int({bounded} + ({counter} > 2) / 2)"]
        forms += ["if {counter} < 0; {t} = 1; end\nif {counter} > 2; {target} = {t}; end"]
        return self.line(self.pick(forms), t=self.local())
