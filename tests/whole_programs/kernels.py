"""Explicit kernels and their launches. No launch reads an array at other positions than it writes it."""

import math

from .elements import Counter, Elements
from .scope import MODES, Writer, block
from .slices import window


def choose_kernels(random, batch):
    """The sources of those that a batch shares, by name."""

    def kernel(name, centre, modes, taps):
        # A strip has 4 rows, and is not worth it if the taps are more than 2 rows apart.
        rows = random.choice([(-1, 1), (-1, 1), (-1, 0), (0, 1), (-2, 2)])
        offsets = [[random.randint(*rows), random.randint(-2, 2)] for _ in range(taps)]
        terms = [f"{random.choice(['+', '+', '-', '+ 2 *'])} x[{centre} + {offset}]" for offset in offsets]
        head = f"function [] = __kernel__ {name}(x:mat'{random.choice(modes)}, y:mat, pos:ivec2)"
        guard = "    if pos[1] == 3; return; end\n" * (name.startswith("gapped"))
        return name, f"{head}\n{guard}    y[pos] = 1 {' '.join(terms)}\nend"

    return dict(
        [
            kernel(f"halve{batch}", "2 * pos", MODES, random.randint(1, 2)),
            kernel(f"stencil{batch}", "pos", MODES, 2),
            kernel(f"{random.choice(['blur', 'blur', 'gapped'])}{batch}", "pos", MODES, random.randint(1, 2)),
        ]
    )


def source(scope):
    """Mostly scalars, since each other type is one more version to compile."""
    if scope.chance(0.3):
        return scope.small_array(scope.matrix)
    return scope.declare("a", scope.data(scope.matrix), is_array=True)


def launch(scope, kernel, x, y, shape):
    makers = ["zeros", "ones"] + ["uninit"] * 2 * (not kernel.startswith("gapped"))
    return f"{y} = {scope.pick(makers)}({list(shape)})\nparallel_do(size({y}), {x}, {y}, {kernel})"


def pyramid(scope):
    """One kernel on ever smaller arrays: the first launches wait, and the last are too small to."""
    writer, x = Writer(scope), source(scope)
    kernel = scope.pick([*scope.theme.kernels][:1] * 3 + [*scope.theme.kernels])
    if scope.chance(0.65):
        # Rows of 5 or more share one compiled version; shorter ones are specialised for their length.
        shapes = [(5, 7)] * (scope.vector[0] > 100 or scope.chance(0.3))
        shapes += [scope.pick([(3, 5), (2, 7), (2, 6)]), scope.pick([(2, 5), (3, 5), (2, 6)])]
    else:
        shapes = [tuple(math.ceil(n / 2**level) for n in scope.matrix) for level in (1, 2, 3)]
    lines = []
    for shape in shapes:
        y = scope.result(is_array=True)
        lines.append(writer.line(launch(scope, kernel, x, y, shape)))
        x = y
    return block(lines)


def chain(scope):
    """Stencils in a row. Where nothing else holds the array between two, they run strip by strip."""
    writer, first = Writer(scope), source(scope)
    x, lines, stages = first, [], scope.pick([2, 2, 3])
    for stage in range(stages):
        is_last = stage == stages - 1
        y = scope.array_result(scope.matrix, large=True) if is_last else scope.name("t")
        lines.append(writer.line(launch(scope, scope.pick([*scope.theme.kernels][1:]), x, y, scope.matrix)))
        if x != first and scope.chance(0.8):
            lines.append(writer.line(f"{x} = 0"))
        elif x != first:
            scope.show(x, is_array=True, may_be_unset=scope.is_uncertain)
        if scope.chance(0.1):
            lines.append(writer.line(f"{scope.pick([first, y])}[1, 2] = 9"))
        x = y
    return block(lines)


def ping_pong(scope):
    u, v = (scope.declare("a", scope.data(scope.matrix), is_array=True) for _ in "uv")
    form = "for {k} = 1..3\nparallel_do(size({u}), {u}, {v}, {kernel})\n{t} = {u}; {u} = {v}; {v} = {t}\nend"
    kernel = scope.pick([*scope.theme.kernels][1:])
    return Writer(scope).line(form, k=scope.name("i"), t=scope.name("t"), u=u, v=v, kernel=kernel)


def with_outputs(scope):
    """Reductions, atomic updates, and an update in place."""
    x = scope.small_array(scope.matrix)
    grid = scope.pick([list(scope.matrix)] * 3 + [[3, 2], [1, 3], [0, 4]])
    kind = scope.pick(["measure", "measure", "tally", "raise"])
    if kind == "measure":
        text = f"[{scope.result()}, {scope.result()}, {scope.result()}] = parallel_do({grid}, {x}, measure)"
    elif kind == "tally":
        bins = scope.declare("h", f"zeros({scope.pick([5, 23, 70])})", is_array=True)
        text = f"parallel_do({grid}, {x}, {bins}, tally)"
    else:
        x = scope.declare("a", scope.data(scope.matrix), is_array=True)
        text = f"parallel_do({grid}, {x}, {scope.pick(['1', '0.5'])}, raise)"
    return Writer(scope).line(text)


def with_captures(scope):
    """A kernel of this program alone, which reads its variables."""
    shape = scope.pick([scope.matrix, scope.matrix, scope.vector])
    names = ["pos"] if len(shape) == 1 else ["pos[0]", "pos[1]"]
    elements = Elements(scope, [Counter(name, 0, n - 1) for name, n in zip(names, shape, strict=True)])
    value = elements.value()
    if len(shape) == 2 and scope.chance(0.05):
        value = f"{scope.small_array(scope.cube)}[[pos, 1]]"
    form = "{y} = zeros({shape})\nparallel_do({shape}, {y}, __kernel__ (y, pos:{position}) -> y[pos] = {x})"
    y, position = scope.array_result(shape, large=True), "int" if len(shape) == 1 else "ivec2"
    return elements.line(form, y=y, shape=list(shape), position=position, x=value)


def with_window(scope):
    counters = [Counter(f"pos[{d}]", 0, n - 1) for d, n in enumerate(scope.matrix)]
    body, kernel = window(Elements(scope, counters), "y[pos]"), scope.name("f")
    form = "function [] = __kernel__ {f}(y, pos:ivec2)\n{body}end\n"
    form += "{y} = zeros({shape})\nparallel_do({shape}, {y}, {f})"
    y = scope.array_result(scope.matrix)
    return Writer(scope).line(form, f=kernel, body=body, y=y, shape=list(scope.matrix))


def failing(scope):
    """What a failed kernel has written is not defined, so nothing looks at it."""
    return Writer(scope).line(launch(scope, "below", source(scope), scope.name("t"), scope.matrix))
