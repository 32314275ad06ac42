"""Expressions on numbers, for the bodies of loops and kernels."""

from dataclasses import dataclass
from functools import partial

from ..differential.tree import node
from .scope import REALS, SIGNED, Writer

ARITHMETIC = [
    "({value} + {value})",
    "({value} + {value})",
    "({value} - {value})",
    "({value} * int(mod({value}, 4)))",
    "(3 * {value} - {number})",
    "max({value}, {value})",
    "min({value}, {number})",
    "abs({value})",
    "({condition} ? {value} : {value})",
    "(int({value}) / 2)",
    "{rounding}({value} / 3)",
    "{signed}({value})",
    "uint8({value})",
    "({condition} + {value})",
    "clamp({value}, -2, 9)",
    "xor(int({value}), 5)",
]
CALLS = [
    "twice({value})",
    "early({value})",
    "by_type({typed})",
    "by_width({typed})",
    "by_length([{value}, {number}])",
    "by_length([{value}, {number}, 0.5])",
    "by_fraction({value}, {counter})",
    "by_rank({any_array})",
    "as_int(floor({value}))",
    "as_scalar({value})",
    "as_double({value})",
    "as_vec({short})",
    "mod({reader}({matrix}, {counter} - 1, {counter}), 19)",
    "{closure}({value})",
    "{closure}({counter})",
]
SHORT_VECTORS = [
    "sum({short})",
    "max({short})",
    "min({short})",
    "any({short} > 4)",
    "all({short})",
    "prod(int(mod({short}, 4)))",
    "dotprod(mod({short}, 9), [1, -2, 3])",
    "mean([int({value}), int({value})])",
    "(sum([{unsigned}({value}), {unsigned}(3)]) < 9)",
    "sign(sum([{unsigned}({value}), {unsigned}(3)]) - 20)",
    "real(complex({value}, 1) * (2 - 1i))",
]
QUOTIENTS = [
    "mod({rounding}({numerator} / {divisor}), 7)",
    "mod({rounding}(-{numerator} / {divisor}), 7)",
    "{circle}[{numerator} / {divisor}]",
    "mod(idiv(-{numerator}, {divisor}), 7)",
    "(-1) ^ {numerator}",
    "mirror_ext({counter} - 7, uint32(5))",
]


@dataclass(frozen=True)
class Counter:
    name: str
    low: int
    high: int


class Elements(Writer):
    def __init__(self, scope, counters=(), is_wild=False, may_fail=False):
        super().__init__(scope)
        self.counters = list(counters)
        self.is_wild = is_wild  # Iterations are likely to depend on each other.
        self.may_fail = may_fail
        self.running = []  # Expressions that read what the loop changes.
        self.written = []
        self.depth = 0

    def counter(self):
        return self.pick(self.counters).name

    def index(self, counter, extent, may_leave, is_written=False):
        x, low, high = counter.name, counter.low, counter.high
        other = self.pick(self.counters)
        forms = [(x, low, high)] * 4 + [(f"{x}+1", low + 1, high + 1), (f"{x}-1", low - 1, high - 1)]
        forms += [(f"{extent - 1}-{x}", extent - 1 - high, extent - 1 - low), ("1", 1, 1)]
        if is_written and not self.is_wild and not may_leave:  # Each iteration keeps to its own element.
            forms = [form for form in forms[:-1] if form[1] >= 0 and form[2] < extent] or forms
        elif self.is_wild or self.may_fail:
            forms += [
                (f"2*{x}+1", 2 * low + 1, 2 * high + 1),
                (f"{x}+{other.name}", low + other.low, high + other.high),
                (f"{x}-{other.name}+2", low - other.high + 2, high - other.low + 2),
                (f"{x}/2", 0, high // 2),
                (f"mod({x}*5, {extent})", 0, extent - 1),
                (f"max({x}-3, 0)", 0, high),
            ]
        text, low, high = self.pick(forms)
        if may_leave or (low >= 0 and high < extent):
            return text
        return self.pick([f"periodize(int({text}), {extent})", f"clamp({text}, 0, {extent - 1})"])

    def place(self, array, is_written=False):
        """An element, which is inside the array unless a mode or a `try` deals with it."""
        may_leave = array.has_mode or (self.may_fail and self.chance(0.5))
        counters = self.counters[::-1] if self.is_wild and self.chance(0.3) else self.counters
        index = partial(self.index, may_leave=may_leave, is_written=is_written)
        if len(array.shape) == 1 and len(counters) > 1:
            row, column = (index(counters[d], self.scope.matrix[d]) for d in (0, 1))
            return f"{array.name}[({row})*{self.scope.matrix[1]} + {column}]"
        indices = [index(counters[d % len(counters)], n) for d, n in enumerate(array.shape)]
        return f"{array.name}[{', '.join(indices)}]"

    def shape(self):
        scope = self.scope
        is_flat = len(self.counters) == 1 and self.counters[0].high >= max(scope.matrix)
        return scope.vector if is_flat or self.chance(0.15) else scope.matrix

    def element(self):
        array = self.scope.array(self.shape())
        if array in self.written and not self.is_wild:
            array = self.scope.new_array(array.shape)
        if self.chance(0.1):
            array = self.scope.with_mode(array)
        return node("small", array.tamed(), self.place(array))

    def leaf(self):
        if self.running and self.is_wild and self.chance(0.25):
            return node("small", "{}", self.pick(self.running))
        return self.expand("small", self.pick(["{element}"] * 4 + ["{counter}", "{number}"]))

    def value(self):
        if self.chance([0.3, 0.75, 1][min(self.depth, 2)]):
            return self.leaf()
        self.depth += 1
        forms = self.pick([ARITHMETIC] * 5 + [CALLS] * 3 + [SHORT_VECTORS] * 2 + [QUOTIENTS])
        value = self.expand("small", self.pick(forms))
        self.depth -= 1
        return value

    def bounded(self):
        return self.expand("bounded", "mod({value}, {modulus})")

    def condition(self):
        forms = ["{value} {compare} {number}"] * 4 + ["{element} > 99", "{counter} {compare} {counter}"]
        forms += ["mod({counter}, 3) == 0", "{counter} > 1 && {element} < 9", "{counter} < 2 || !{element}"]
        self.depth += 1
        condition = self.expand("condition", f"({self.pick(forms)})")
        self.depth -= 1
        return condition

    def typed(self):
        """A small real number whose type does not depend on the path."""
        return self.expand("typed", self.pick(REALS) + "({bounded})")

    def short(self):
        """A vector of three."""
        if self.chance(0.6):
            return self.expand("short", self.pick(["[{value}, {number}, {counter}]", "([1, 2, 3] * {leaf})"]))
        cube = self.scope.array(self.scope.cube)
        row, column = (self.index(self.counters[-d], cube.shape[d], False) for d in (0, 1))
        return node("short", cube.tamed(), f"{cube.name}[{row}, {column}, {self.pick([':', '0..2'])}]")

    def closure(self):
        name, captured = self.scope.name("f"), self.pick([self.number(), *self.running])
        forms = ["{} = x -> x + {}", "function y = {}(x); y = x - {}; end"]
        self.scope.emit(self.pick(forms).format(name, captured))
        return name

    def numerator(self):
        """Too large for a float32, and near a multiple of each divisor."""
        return f"({self.pick([19999995, 139999997, 2099999996, 7000139999996])} + {self.counter()})"

    def divisor(self):
        return self.pick([5000, 5000, 4000, 20000])

    def circle(self):
        name = self.scope.name("m")
        self.scope.emit(f"{name} : 'circular = [3, 1, 4, 2, 5, 9, 7]")
        return name

    def rounding(self):
        return self.pick(["floor", "ceil", "int", "floor", "ceil", "int", "round"])

    def signed(self):
        return self.pick([*SIGNED, "double"])

    def unsigned(self):
        return self.pick(["uint8", "uint32", "uint64"])

    def reader(self):
        return self.pick(["from_mat", "from_cube", "from_bytes", "from_ints"])

    def matrix(self):
        return self.scope.small_array(self.pick([self.scope.matrix] * 3 + [self.scope.vector]))

    def any_array(self):
        return self.scope.array(self.pick([self.scope.matrix, self.scope.vector, self.scope.cube])).name
