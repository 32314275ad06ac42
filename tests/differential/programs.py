"""A seed gives one program: arrays, a kernel and its launches, printed as a kernel or as plain host code."""

import math
from dataclasses import dataclass, field, replace
from random import Random

from .arrays import DATA, WRAPPING_MODES, Array
from .forms import HOST, KERNEL, in_form
from .inner_loops import RESULTS, product_body, row_body, sweep_body
from .narrow import NarrowBody
from .statements import Output, Statements
from .tree import Node, joined, line

GREATEST = {"int": "2147483647", "int64": "9223372036854775807", "uint32": "4294967295"}


@dataclass
class Surroundings:
    """Further text around a kernel that has instances."""

    definitions: str = ""
    before: str = ""
    parameters: str = ""
    arguments: str = ""
    between: str = ""  # After each launch.
    after: str = ""


@dataclass(frozen=True)
class Program:
    seed: int
    grid: list
    block: list
    ordered: bool
    channels: int
    inputs: list
    written: list
    outputs: list
    launches: list  # The arguments `n` and `f` of each.
    radius: int
    body: Node  # Any functions that the kernel calls come first, and end at "<kernel>".
    around: Surroundings = field(default_factory=Surroundings)

    def text(self, form=KERNEL):
        """Defines and calls a function that prints all that the launches change, or their error."""
        arrays, around, on_host = self.inputs + self.written, self.around, form == HOST
        functions, _, body = str(self.body).rpartition("<kernel>")
        lines = [around.definitions + functions, f"function [] = case{self.seed}()", f"r = {self.radius}"]
        lines += [f"side{d} = {extent}" for d, extent in enumerate(self.grid)]
        lines.append(f"width = {130 + self.seed % 7 if self.grid[0] > 150 else 1 + self.seed % 7}")
        lines += [
            array.creation(salt)
            for salt, array in enumerate(sorted(arrays, key=lambda array: array.same_as), self.seed % 100)
        ]
        parameters = [array.parameter("safe" if on_host else "") for array in arrays] + ["n:int", "f:scalar"]
        parameters.append(f"{around.parameters}pos:{self.position_type()}")
        lines += [around.before, *(self.function if on_host else self.kernel)(parameters, body)]
        for n, f in self.launches:
            arguments = [array.name for array in arrays] + [str(n), str(f)]
            lines += self.loops(arguments) if on_host else self.launch(arguments)
            lines += [
                f"print {output.name}{'[0]' * (on_host and output.type != 'vector')}"
                for output in self.outputs
            ]
            lines.append(around.between)
        lines += [f"print reshape({array.name}, numel({array.name}))" for array in self.written]
        lines += [
            around.after + "end",
            f'print "case {self.seed}"',
            f'try; case{self.seed}(); catch e; print "error:", e; end',
        ]
        return in_form("\n".join(filter(None, lines)), form).replace("$", f"_{self.seed}") + "\n"

    def position_type(self):
        return "int" if len(self.grid) == 1 else f"ivec{len(self.grid)}"

    def kernel(self, parameters, body):
        types = [f"vec{self.channels}" if output.type == "vector" else output.type for output in self.outputs]
        outputs = ", ".join(f"{output.name}:{type}" for output, type in zip(self.outputs, types, strict=True))
        start = []
        if self.block:
            parameters = parameters + [f"{name}:{self.position_type()}" for name in ("blkpos", "blkidx")]
            strides = [math.prod(self.block[d + 1 :]) for d in range(len(self.block))]
            me = " + ".join(f"{stride} * blkpos[{d}]" for d, stride in enumerate(strides))
            size = math.prod(self.block)
            start = [f"me = {me}", f"tile = shared({size})", f"bins = shared_zeros({size})"]
        head = f"function [{outputs}] = __kernel__ k({', '.join(parameters)})"
        return [head, *start, body.replace("<item>", "") + "end"]

    def launch(self, arguments):
        dims = str([self.grid, self.block] if self.block else self.grid)
        results = f"[{', '.join(output.name for output in self.outputs)}] = " if self.outputs else ""
        if len(self.outputs) == 1:
            results = self.outputs[0].name + " = "
        arguments = [dims, *arguments, self.around.arguments + "k"]
        return [f"{results}{'serial' if self.ordered else 'parallel'}_do({', '.join(arguments)})"]

    def function(self, parameters, body):
        parameters = parameters + [output.name for output in self.outputs]
        return [f"function [] = k({', '.join(parameters)})", body.replace("<item>", "[0]") + "end"]

    def loops(self, arguments):
        lines = []
        for output in self.outputs:
            kind, length = ("scalar", self.channels) if output.type == "vector" else (output.type, 1)
            greatest = GREATEST.get(kind, "inf")
            starts = {"*=": "1", "^^=": f"-{greatest} - 1", "__=": greatest, "&=": f"not({kind}(0))"}
            lines.append(
                f"{output.name} = vec[{kind}]({length}); {output.name}[:] = {starts.get(output.update, 0)}"
            )
        counters = [f"p{d}" for d in range(len(self.grid))]
        position = counters[0] if len(counters) == 1 else f"[{','.join(counters)}]"
        lines += [
            f"for {counter} = 0..{extent - 1}" for counter, extent in zip(counters, self.grid, strict=True)
        ]
        arguments = [*arguments, self.around.arguments + position, *(output.name for output in self.outputs)]
        lines.append(f"k({', '.join(arguments)})")
        return lines + ["end"] * len(counters)


def choose_grid(random, channels):
    """Some are empty or tiny, and some are wide enough for an interior of several vectors."""
    short = lambda: random.choices([0, 1, 2, 3, 5, 7, 9, 13], [0.3, 2, 2, 2, 3, 3, 3, 1])[0]  # noqa: E731
    long = random.choice([short(), short(), 16, 17, 31, 40, 53, 70])
    shapes = [[long], [long * 5 + 2], [short(), long], [long, short()], [short(), min(long, 40), channels]]
    shapes += [[random.randint(1, 3), short(), min(long, 31)], [2, short(), 2, min(long, 17)]]
    shapes.append([random.randint(40, 90), random.randint(100, 160)])  # Enough to share among threads.
    shapes.append([random.randint(1, 3) for _ in range(random.choice([3, 4]))] + [short(), min(long, 17)])
    return random.choices(shapes, [2, 2, 10, 1, 2, 1, 0.4, 0.25, 0.6])[0]


def choose_input(random, name, grid, channels, data):
    resized = [max(extent + random.choice([-2, -1, 0, 1, 3]), 1) for extent in grid]
    unrelated = [
        random.choices([0, 1, 2, 3, 6, 11], [0.1, 2, 2, 3, 2, 2])[0] for _ in range(random.randint(1, 3))
    ]
    shape = random.choices([grid, [*grid, channels][:6], resized, unrelated], [6, 3, 2, 1.5])[0]
    modes = ["", "", "safe", *WRAPPING_MODES, *WRAPPING_MODES, "checked"] + ["unchecked"] * all(shape)
    return Array(name, data, shape, random.choice(modes))


def choose_result(random, name, grid, channels):
    data = random.choice(["wild"] * 8 + list(DATA)[1:])
    if random.random() < 0.15:
        return Array(name, data, [max(extent + random.randint(-2, 2), 0) for extent in grid])
    shape = [*grid, channels] if len(grid) < 4 and random.random() < 0.35 else grid
    mode = random.choice(["", "", "", "mirror", "circular", "checked", "unchecked"])
    return Array(name + "flipped" * (name != "y0" and random.random() < 0.4), data, shape, mode)


def write_body(writer, family):
    if family in ("filter", "pixel"):
        parts = [writer.reduction(0)] if writer.chance(0.25) else []
        parts.append(writer.stencil(1) if family == "filter" else writer.pixel_store(writer.results[0]))
        return parts + [
            line("{} = {}", writer.own_element(writer.results[0]), name) for _, name in writer.variables
        ]
    parts = [writer.statements(2, 5), writer.trace(writer.variables)]
    writer.written.append(Array("paths", "int", writer.grid))
    return [*parts, writer.store(0), line("paths[pos] = path")]


def generate_narrow(seed):
    random = Random(seed)
    grid = random.choice([[3, 150], [5, 290], [4, 70, 3], [26, 100], [2, 700]])
    sorts = ["uint8"] * 6 + ["int8", "int8", "uint16", "int16"]
    inputs = [
        Array(f"x{i}", sort, grid, random.choice(["", *WRAPPING_MODES]))
        for i, sort in enumerate(random.choices(sorts, k=random.randint(1, 2)))
    ]
    result = Array("y0", random.choice(["uint8", "int8", "uint16", "int16", "int16"]), grid)
    body = NarrowBody(random, inputs, len(grid)).body()
    return Program(seed, grid, [], False, 3, inputs, [result], [], [(random.randint(0, 3), 0.5)], 0, body)


def generate_rows(seed):
    random = Random(seed)
    shape = [random.choice([1, 3, 9, 21]), random.choice([1, 16, 33, 70, 128, 131, 300, 700])]
    mode = lambda *rare: random.choice([""] * 6 + ["safe", "checked", *rare])  # noqa: E731
    sorts = ["small", random.choice(["int", "uint8", "int16"]), random.choice(["wild", "wild", "double"])]
    inputs = [Array(f"x{i}", sort, shape, mode("mirror", "clamped")) for i, sort in enumerate(sorts)]
    written = [
        Array("y0", "wild", shape, mode()),
        Array("y1", "int", shape, mode("circular")),
        Array(
            "kept",
            random.choice(["wild", "uint8", "double"]),
            [shape[0], shape[1] // random.choice([1, 1, 4]) + 2],
            mode(),
        ),
        Array("ends", "double", [shape[0], RESULTS]),
    ]
    launches = [(random.randint(0, 3), 0.5)]
    outputs = [Output("total", "scalar", "+=")]
    if random.random() < 0.15:
        written[0].data = "small"
        shape[0] = 21
        return Program(
            seed, shape, [], False, 3, inputs, written[:2], outputs, launches, 0, sweep_body(random)
        )
    return Program(
        seed,
        shape[:1],
        [],
        random.random() < 0.15,
        3,
        inputs,
        written,
        outputs,
        launches,
        0,
        row_body(random),
    )


def generate_product(seed):
    random = Random(seed)
    rows, columns, terms = (
        random.choice(sizes) for sizes in ([2, 13, 25, 40], [16, 37, 70, 140], [5, 16, 35, 70])
    )
    mode = lambda: random.choice(["", "", "", "clamped", "circular"])  # noqa: E731
    shapes = [[rows, terms], [terms, columns], [columns, terms]]
    inputs = [
        Array(f"x{i}", random.choice(["small"] * 3 + ["int8"]), shape, mode())
        for i, shape in enumerate(shapes)
    ]
    inputs.append(Array("table", random.choice(["int8", "uint8"]), [max(rows, columns)]))
    grid = [rows, *[2] * (random.random() < 0.3), columns]
    launches = [(random.randint(0, 3), 0.5)]
    outputs = [Output("total", "int", "+=")]
    return Program(
        seed,
        grid,
        [],
        False,
        3,
        inputs,
        [Array("y0", "small", grid)],
        outputs,
        launches,
        0,
        product_body(random),
    )


def generate(seed):
    if seed % 10 == 3:
        return generate_product(seed) if seed % 30 == 3 else generate_rows(seed)
    if seed % 10 == 7:
        return generate_narrow(seed)
    random = Random(seed)
    channels = random.choice([2, 3, 3, 3, 3, 4, 4, 5, 9])
    family = random.choices(["general", "filter", "pixel", "block", "ordered"], [9, 4, 2, 3, 1])[0]
    grid, block = choose_grid(random, channels), []
    if family == "filter" and random.random() < 0.5:  # Room for whole tiles of the interior.
        grid = [random.randint(10, 18), random.randint(40, 100)]
        grid = random.choices([grid, [random.randint(400, 900)], [9, random.randint(140, 300)]], [6, 2, 1])[0]
    if family == "block":
        block = random.choice([[1], [5], [8], [16], [37], [64], [2, 3], [4, 8], [3, 19], [4, 1], [2, 5, 3]])
        grid = [extent * random.randint(1, 3) for extent in block]

    writer = Statements(random, grid, channels, block, family == "ordered")
    data = [random.choice(["small", "small", "uint8"])] + random.choices(
        ["small", "wild", "int", *DATA], k=random.randint(0, 2)
    )
    writer.inputs = [choose_input(random, f"x{i}", grid, channels, sort) for i, sort in enumerate(data)]
    writer.results = [choose_result(random, f"y{i}", grid, channels) for i in range(random.choice([1, 1, 2]))]
    if family == "pixel" and len(grid) == 6:
        family = "filter"
    if family == "pixel" or (family == "filter" and len(grid) == 2 and random.random() < 0.5):
        writer.inputs[0].data = "small" if family == "pixel" else data[0]
        writer.inputs[0].shape = writer.results[0].shape = [*grid, channels]
    elif family == "filter" and random.random() < 0.7:
        writer.inputs[0].shape = grid
    if random.random() < 0.1:
        twin = writer.results[0] if writer.ordered else writer.inputs[0]
        writer.inputs.append(
            replace(twin, name="twin", mode=random.choice(WRAPPING_MODES), same_as=twin.name)
        )
    writer.names = [("int", "n"), ("small", "f"), ("uniform", "n")]
    writer.names += [("uniform", f"blkidx[{d}]") for d in range(len(block))] + [("int", "me")] * bool(block)
    writer.offsets = ["n", "r"]

    launches = [
        (random.randint(0, 3), random.choice([0.5, -2.0, 3.25])) for _ in range(random.choice([1, 1, 1, 2]))
    ]
    inputs = [*writer.inputs, Array("w", "small", random.choice([[5, 5], [3, 3], [9, 9]]), "safe")]
    body = joined("", "", ["path = 0\n", *write_body(writer, family)])
    written = writer.results + writer.written
    return Program(
        seed,
        grid,
        block,
        writer.ordered,
        channels,
        inputs,
        written,
        writer.outputs,
        launches,
        random.randint(0, 3),
        body,
    )
