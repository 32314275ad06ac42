"""Slices and named ranges inside loops and kernels."""

from .scope import Writer

ROW_STATEMENTS = [
    "{y} = {bounded}",
    "{y} = {bounded}",
    "{y} = {slice}",
    "{y} = {number}",
    "{y} {update} {bounded}",
    "{t} = {bounded}\n{y} = {t}",
    "{t} = {slice}\n{y} = {bounded}\n{target} = mod(sum({t}), 17)",
    "{t} = {slice}\n{y} = {number}\n{other} = {t}",
    "{t} = {slice}\nfor {z} = 1..2; {y} = mod({t} + {z}, 13); end",
    "{t} = {slice}\nif {condition}; {t} = {bounded}; end\n{y} = {t}",
    "{t} = {slice}; {u} = {t}\n{u} += 1\n{y} = mod({t}, 17)",
    "{y} = mod({slice} + bumped({whole}), 17)",
    "{y} = mod(same({slice}) - {slice}, 17)",
    "{target} = mod(sum({bounded}), 17)",
    "{target} = mod(dotprod({bounded}, {bounded}), 17)",
    "{target} = any({slice} > 9) + numel({slice})",
]
ROW_VALUES = ["{slice}", "({slice} + {slice})", "({slice} - {scalar})", "max({slice}, {slice})"]
ROW_VALUES += ["({slice} > 3 ? {slice} : {scalar})", "({slice} .* ({first}..{last}))"]
WINDOWS = [
    "{y} = mod({reduce}({window}), 17)",
    "{y} = mod(sum({weights} .* {window}), 17)",
    "{t} = {window}\n{y} = mod(sum({t} .* {weights}) - {t}[1, 0], 17)",
    "{t} = {window}\n{t}[0, 1] = 5\n{y} = mod(sum({t}), 17)",
    "{t} = 0\nfor {z} = {offsets}; {t} += dotprod({weights}[1, :], {x}[{row} + {z}, {columns}]); end\n"
    "{y} = mod({t}, 17)",
    "{y} = mod(sum({weights} * {window} * transpose({weights} > 4)), 17)",
]


def named_range(scope, first, last):
    """An expression with these items, on a range that has a name and has at times been written since."""
    m, count = scope.name("k"), last - first + 1
    start, step, text = scope.pick(
        [(first, 1, m), (first - 2, 1, f"({m} + 2)"), (-first, -1, f"(-{m})"), (9 - first, -1, f"(9 - {m})")]
    )
    scope.emit(f"{m} = {start}..{step}..{start + step * (count - 1)}")
    if scope.chance(0.15):
        scope.emit(f"{m}[1] = {m}[0]")
    return text


class Rows(Writer):
    """A statement on parts of rows, all of one length, which may depend on a counter."""

    def __init__(self, steps):
        super().__init__(steps.scope)
        self.steps, self.condition, self.target = steps, steps.condition, steps.target
        self.scalar = steps.bounded
        self.width = self.scope.matrix[1]
        self.counter = self.pick(steps.counters)
        self.slack = self.pick([0, 0, 1, 2])
        self.shrinks = self.chance(0.25)
        self.array = self.scope.array(self.scope.matrix)

    def first(self, shift=0):
        return f"periodize(int({self.counter.name}), {self.width}) + {shift}" if self.shrinks else shift

    def last(self, shift=0):
        return self.width - 1 - self.slack + shift

    def part(self, array):
        may_leave = array.has_mode or (self.steps.may_fail and self.chance(0.3))
        shift = self.scope.random.randint(-may_leave, self.slack + may_leave)
        first, last = self.first(shift), self.last(shift)
        columns = self.pick([f"{first}..{last}"] * 4 + [f"{last}..-1..{first}"])
        if not self.shrinks and self.chance(0.4):
            columns = named_range(self.scope, first, last) if self.slack else ":"
        return f"{array.name}[{self.steps.index(self.counter, array.shape[0], may_leave)}, {columns}]"

    def other(self):
        return self.part(self.array if self.chance(0.3) else self.scope.array(self.scope.matrix))

    def slice(self):
        array = self.array if self.chance(0.3) else self.scope.array(self.scope.matrix)
        array = self.scope.with_mode(array) if self.chance(0.1) else array
        return array.tamed().format(self.part(array))

    def whole(self):
        return self.array.name

    def bounded(self):
        return self.expand("", f"mod({self.pick(ROW_VALUES)}, {{modulus}})")

    def update(self):
        return self.pick(["+=", "-=", "^^="])

    def statement(self):
        names = {letter: self.scope.name("t") for letter in "tuz"}
        return self.line(self.pick(ROW_STATEMENTS), y=self.part(self.array), **names)


def window(elements, target):
    """Statements that reduce the elements around the counters, and assign that to `target`."""
    scope = elements.scope
    radius, x = scope.pick([1, 1, 2, 3]), scope.name("m")
    scope.emit(f"{x} : '{elements.mode()} = {scope.data(scope.matrix)}")
    offsets = scope.pick([f"(-{radius}..{radius})", named_range(scope, -radius, radius)])
    row, column = elements.counters[0].name, elements.counters[-1].name
    rows, columns = (scope.pick([f"{c}-{radius}..{c}+{radius}", f"{c} + {offsets}"]) for c in (row, column))
    return elements.line(
        scope.pick(WINDOWS),
        y=target,
        x=x,
        window=f"{x}[{rows}, {columns}]",
        weights=scope.declare("a", f"mod({scope.data([2 * radius + 1] * 2)}, 7)", is_array=True),
        reduce=scope.pick(["sum", "max", "min"]),
        **{"offsets": offsets, "row": row, "columns": columns, "t": scope.name("t"), "z": scope.name("t")},
    )
