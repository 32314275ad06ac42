"""Random kernel bodies that end, and that have no races."""

import contextlib
import math
from dataclasses import dataclass

from . import spellings
from .arrays import WRAPPING_MODES, Array
from .expressions import INTEGERS, Expressions
from .tree import Node, joined, line, node

INTEGER_UPDATES = ["+=", "-=", "*=", "^^=", "__=", "|=", "&=", "~="]
REAL_UPDATES = ["+=", "+=", "-=", "^^=", "__="]


@dataclass
class Output:
    name: str
    type: str
    update: str


class Statements(Expressions):
    def __init__(self, random, grid, channels, block, ordered):
        super().__init__(random, grid, channels)
        self.block = block
        self.ordered = ordered
        self.results = []  # Arrays in which each position has its own elements.
        self.tallies = {}  # The update that each array of counters takes, by name.
        self.written = []
        self.outputs = []
        self.variables = []
        self.count = 0
        self.in_loop = False
        self.in_step = bool(block)  # Whether all of a block come here together.

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    @contextlib.contextmanager
    def scope(self, **flags):
        """Forgets on leaving what was defined or set inside."""
        saved = {name: list(getattr(self, name)) for name in ("names", "offsets", "variables")}
        saved |= {name: getattr(self, name) for name in flags}
        vars(self).update(flags)
        yield
        vars(self).update(saved)

    def define(self, kind, value):
        name = self.fresh("v")
        self.names.append((kind, name))
        self.variables.append((kind, name))
        return line("{} = {}", name, value)

    def statements(self, depth, most=3):
        return joined("statement", "", [self.statement(depth) for _ in range(self.random.randint(1, most))])

    def statement(self, depth):
        choices = {
            self.definition: 4,
            self.assignment: 5,
            self.store: 3,
            self.tally: 1.2,
            self.reduction: 1.2,
        }
        choices |= {self.local_array: 0.5, self.leave: 0.8, self.short_vector: 0.7, self.assertion: 0.05}
        if depth > 0:
            choices |= {self.branch: 3, self.counted_loop: 2.5, self.open_loop: 1.2, self.stencil: depth}
        if self.in_step:
            choices |= {self.exchange: 7, self.shared_tally: 2, self.uniform_control: 6 if depth > 0 else 0}
        return self.random.choices(list(choices), list(choices.values()))[0](depth)

    # ---- Variables.

    def definition(self, _):
        kind = self.number_kind()
        return self.define(kind, self.expression(kind))

    def assignment(self, depth):
        if not self.variables:
            return self.definition(depth)
        kind, name = self.random.choice(self.variables)
        updates = INTEGER_UPDATES if kind in INTEGERS else ["^^="] if kind == "small" else REAL_UPDATES
        return line("{} {} {}", name, self.random.choice(["=", "=", *updates]), self.expression(kind))

    def short_vector(self, _):
        name, channel = self.fresh("c"), self.random.randrange(self.channels)
        slot = node("", "periodize({}, {})", self.expression("int", 1), self.channels)
        steps = [line("{} = 1 * {}", name, self.expression("vector"))]
        steps.append(line("{}[{}] = {}", name, self.random.choice([slot, channel]), self.expression("small")))
        self.names += [("vector", name), ("small", f"{name}[{channel}]")]
        return joined("statement", "", steps)

    def local_array(self, _):
        name, size = self.fresh("t"), self.random.choice([2, 5, 20])
        slot = lambda: node("", "{}[periodize({}, {})]", name, self.expression("int", 1), size)  # noqa: E731
        steps = [line("{} = {}({})", name, self.random.choice(["zeros", "ones"]), size)]
        steps += [line("{} {} {}", slot(), update, self.expression("scalar", 1)) for update in ("=", "+=")]
        if self.chance(0.4):  # Constant indices once the loop is unrolled.
            step = "for {0}i = 1..{1}; {0}[{0}i] = max({0}[{0}i - 1], {2} + {0}i); end"
            steps[1:] = [line(step, name, size - 1, self.expression("scalar", 1))]
            return joined("statement", "", [*steps, self.define("scalar", f"{name}[{size // 2}]")])
        return joined("statement", "", [*steps, self.define("scalar", slot())])

    # ---- Effects.

    def own_element(self, array, channel=None):
        flip = array.name.endswith("flipped")
        index = [f"{n - 1} - {p}" if flip else p for n, p in zip(self.grid, self.position, strict=True)]
        if array.mode == "circular":
            index[-1] += " + 3"
        if self.is_image(array):
            index.append(str(self.random.randrange(self.channels)) if channel is None else channel)
        return f"{array.name}[{','.join(index)}]"

    def pixel_store(self, array):
        pixel = self.own_element(array, f"0..{self.channels - 1}")
        if self.chance(0.1):
            return line("{} = {}", pixel, self.own_element(array, f"{self.channels - 1}..-1..0"))
        return line("{} {} {}", pixel, self.random.choice(["=", "=", "=", "+="]), self.expression("colour"))

    def store(self, _):
        array = self.random.choice(self.results)
        if self.is_image(array) and self.chance(0.5):
            return self.pixel_store(array)
        target = self.element(array) if self.ordered and self.chance(0.5) else self.own_element(array)
        if self.chance(0.15):
            return self.define("scalar" if array.kind == "small" else array.kind, target)
        if self.chance(0.7):
            return line("{} = {}", target, self.expression(self.number_kind(), 3))
        if array.kind in INTEGERS and self.chance(0.7):
            return line("{} {} {}", target, self.random.choice(INTEGER_UPDATES), self.expression(array.kind))
        return line("{} {} {}", target, self.random.choice(REAL_UPDATES), self.expression("scalar"))

    def assertion(self, _):
        return line(
            'assert({} || {}, "a value is outside its range")',
            *[self.expression("condition") for _ in range(2)],
        )

    def term(self, kind, update):
        """An operand on which `update` gives the same in any order."""
        if kind in INTEGERS or update in ("^^=", "__="):
            return self.expression("scalar" if kind == "small" else kind)
        return self.expression("small")

    def tally(self, _):
        if len(self.tallies) < 2:
            data = self.random.choice(["small", "small", "int", "int", "uint32", "int64", "uint8", "int16"])
            shape = self.random.choice([[1], [7], [7], [40], [300], [3, 4]])
            array = Array(self.fresh("h"), data, shape, self.random.choice(["", "", "safe", *WRAPPING_MODES]))
            # Narrow elements saturate, so the order of a sum matters unless all terms have one sign.
            updates = {"small": REAL_UPDATES, "uint8": ["+=", "^^=", "|="], "int16": ["__=", "^^="]}
            self.tallies[array.name] = (
                array,
                self.random.choice(["+=", *updates.get(data, INTEGER_UPDATES)][data == "int16" :]),
            )
            self.written.append(array)
        array, update = self.random.choice(list(self.tallies.values()))
        term = self.term(array.kind, update)
        if array.data == "uint8":
            term = node("", "and({}, 3)", term)
        index = joined("", ", ", [self.expression("int", 1) for _ in array.shape])
        return line("{}[{}] {} {}", array.name, index, update, term)

    def reduction(self, _):
        if len(self.outputs) < 2:
            kind = self.random.choice(
                ["scalar", "scalar", "int", "int", "int64", "uint32", "double"]
                + ["vector"] * (self.channels <= 4)
            )
            update = self.random.choice(INTEGER_UPDATES if kind in INTEGERS else REAL_UPDATES)
            self.outputs.append(Output(self.fresh("s"), kind, update))
            output = self.outputs[-1]
        else:
            output = self.random.choice(self.outputs)
        if output.type == "vector":
            return line("{} {} {}", output.name, output.update, self.expression("vector"))
        return line("{}<item> {} {}", output.name, output.update, self.term(output.type, output.update))

    # ---- Control flow.

    def body(self, depth, **flags):
        with self.scope(**{"in_step": False} | flags):
            outer = len(self.variables)
            statements = self.statements(depth - 1)
            return node("statement", "{}{}", statements, self.trace(self.variables[outer:]))

    def trace(self, variables):
        """Mixes the path taken, and variables that are about to die, into one that reaches the result."""
        terms = [Node("int", f"xor(int({name}), int(64 * {name}))") for _, name in variables]
        return line("path = {}", joined("", " + ", ["3 * path + 1", *terms]))

    def branch(self, depth):
        condition = self.expression("condition")
        if self.chance(0.5):
            return line("if {}\n{}end", condition, self.body(depth))
        return line("if {}\n{}else\n{}end", condition, self.body(depth), self.body(depth))

    def leave(self, depth):
        ways = ["break", "continue"] if self.in_loop and not self.in_step else []
        ways += [] if self.block else ["return"]
        if not ways:
            return self.definition(depth)
        return line("if {}; {}; end", self.expression("condition", 1), self.random.choice(ways))

    def counted_loop(self, depth):
        counter = self.fresh("i")
        span = self.random.choice(
            ["-1..1", "0..2", "-n..n", "0..n", "2..-1..0", "-3..2..3", "1..0", None, None]
        )
        own = self.random.choice(self.position)
        if not span and self.chance(0.5):
            span = self.random.choice([f"{own} - 1..{own} + 1", f"max({own} - r, 0)..min({own} + r, 30)"])
        span = span or node(
            "", "mod({}, 2)..mod({}, 4)", self.expression("int", 1), self.expression("int", 1)
        )
        with self.scope():
            self.names.append(("int", counter))
            self.offsets.append(counter)
            body = self.body(depth, in_loop=True)
            if self.results and self.chance(0.2):  # As a search notes its best so far.
                store = line("{} = {}", self.own_element(self.random.choice(self.results)), counter)
                body = node("", "{}if {}\n{}end\n", body, self.expression("condition", 1), store)
            return line("for {} = {}\n{}end", counter, span, body)

    def open_loop(self, depth):
        trips, condition = self.fresh("k"), self.expression("condition", 1)
        with self.scope():
            self.names.append(("int", trips))
            body = self.body(depth, in_loop=True)
        if self.chance(0.7):
            return line("{0} = 0\nwhile {0} < 4 && {1}\n{0} += 1\n{2}end", trips, condition, body)
        return line("{0} = 0\nrepeat\n{0} += 1\n{2}until {0} > 2 || {1}", trips, condition, body)

    def stencil(self, depth):
        """A weighted sum over a window, in the forms that the schedules look for."""
        arrays = [
            a for a in self.inputs if a.data in ("small", "uint8") and a.mode not in ("checked", "unchecked")
        ]
        arrays = [array for array in arrays if len(array.shape) == len(self.grid) or self.is_image(array)]
        if not arrays:
            return self.counted_loop(depth)
        source, total = self.random.choice(arrays), self.fresh("a")
        axes = [d for d in range(min(len(self.grid), 2)) if self.chance(0.85)] or [0]
        counters = {d: self.fresh("d") for d in axes}
        sides = {d: spellings.side(self.random, self.grid, d) for d in axes}
        index = list(self.position)
        for d in axes:
            index[d] = spellings.index_near_edge(self.random, f"{index[d]} + {counters[d]}", sides[d])
        if len(self.grid) == 1 and self.chance(0.4):
            index = [spellings.flat_index(self.random, counters[0])]
        is_pixel = self.is_image(source)
        by_channel = is_pixel and self.is_image(self.results[0]) and self.chance(0.3)
        is_pixel = is_pixel and not by_channel
        index += [f"0..{self.channels - 1}"] * is_pixel + [f"{total}c"] * by_channel
        tap = f"{source.name}[{','.join(index)}]"
        first, last = counters[axes[0]], counters[axes[-1]]
        weight = self.random.choice(
            [f"w[{first} + 2, {last} + 2]", f"w[0, {last} + 1]", f"({first} - 2 * {last})", "1.0"]
        )
        nest = (
            line("{} += {} * {}", total, weight, tap)
            if self.chance(0.85)
            else line("{0} = max({0}, 1.0 * {1})", total, tap)
        )
        if len(axes) == 2 and self.chance(0.12):
            nest, axes = spellings.flat_loop(self.random, first, last, nest), []
        for d in self.random.sample(axes, len(axes)):
            radii = spellings.RADII[: 8 - len(axes)]
            nest = spellings.window_loop(self.random, counters[d], self.position[d], sides[d], nest, radii)
        start = line(
            "{} = {}", total, f"zeros({self.channels})" if is_pixel else self.random.choice(["0", "0.0"])
        )
        result = self.results[0]
        if by_channel:
            channels = f"0..size({source.name}, 2) - 1" if len(self.grid) == 2 else f"0..{self.channels - 1}"
            target = self.own_element(result, f"{total}c")
            return line("for {0}c = {1}\n{2}{3}{4} = {0}\nend", total, channels, start, nest, target)
        if is_pixel and self.is_image(result):
            use = line("{} = {}", self.own_element(result, f"0..{self.channels - 1}"), total)
        else:
            use = self.define(
                "scalar", f"{total}[{self.random.randrange(self.channels)}]" if is_pixel else total
            )
        return node("statement", "{}{}{}", start, nest, use)

    # ---- Blocks. `me` numbers the positions of a block.

    def slot(self):
        return node("", "periodize({}, {})", self.expression("int", 1), math.prod(self.block))

    def exchange(self, _):
        value, slot = (
            self.expression("scalar"),
            self.random.choice([self.slot(), "0", f"{math.prod(self.block) - 1} - me"]),
        )
        return line(
            "tile[me] = {}\nsyncthreads\n{}syncthreads",
            value,
            self.define("scalar", node("", "tile[{}]", slot)),
        )

    def shared_tally(self, _):
        slot, term, other = self.slot(), self.expression("small"), self.slot()
        read = self.define("scalar", node("", "bins[{}]", other))
        return line("bins[{}] += {}\nsyncthreads\n{}syncthreads", slot, term, read)

    def uniform_control(self, depth):
        value, name = self.expression("uniform"), self.fresh("u")
        start = line("{} = {}", name, value)
        if self.chance(0.4):  # As uniform, but no compiler can tell.
            start = line("tile[me] = {}\nsyncthreads\n{} = int(tile[0])\nsyncthreads", value, name)
        template = self.random.choice(
            [
                "if {0} > 1\n{1}else\n{2}end",
                "for {0}i = 1..mod({0}, 4)\n{1}end",
                "for {0}i = me..me + mod({0}, 3)\n{1}end",
                "{0} = mod({0}, 9)\nwhile {0} > 0\n{0} = shr({0}, 1)\n{1}end",
                "for {0}i = 0..2\n{1}if {0}i == {0}; break; end\n{2}end",
                "if mod({0}, 4) == 3; return; end",
            ]
        )
        bodies = [
            self.body(depth, in_step=True, in_loop=False) if f"{{{i}}}" in template else "" for i in (1, 2)
        ]
        return node("statement", "{}{}", start, line(template, name, *bodies))
