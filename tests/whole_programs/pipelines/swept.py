"""Stages that are kernels or host loops. None reads an array at other positions than it writes it."""

import itertools
import math
from dataclasses import replace

from .graph import MOST_ELEMENTS, listed, shifted
from .sweeps import Sweep
from .terms import Term, pointwise, summed, unary, weighted_sum

REACHES = [(-1, 1)] * 4 + [(0, 0), (0, 0), (-1, 0), (0, 1), (0, 2), (-2, 1), (-2, 2), (1, 2), (-3, -1)]
# By factor: the index of the coarse element under a fine one.
COARSER = {
    2: ["int({}/2)", "shr({}, 1)", "idiv({}, 2)", "floor({}/2)", "int(({}+1)/2)", "floor({} * 0.5)"],
    3: ["int({}/3)", "idiv({} + 1, 3)", "floor({} * 0.4)", "int({} * 0.4)"],
}


def choose_reaches(graph, image):
    """The least and the greatest offset in each dimension."""
    reaches = [graph.pick(REACHES) if d in graph.spatial(image) else (0, 0) for d in range(image.rank)]
    if graph.is_odd():
        reaches[0] = graph.pick([(-5, 4), (0, 7), (-6, -6)])
    return reaches


def choose_taps(graph, reaches):
    """Two opposite corners, and some taps between them."""
    ends = [graph.pick([pair, pair[::-1]]) for pair in reaches]
    taps = [list(tap) for tap in zip(*ends, strict=True)]
    return taps + [[graph.random.randint(*pair) for pair in reaches] for _ in range(graph.pick([0, 1, 3]))]


def window(sweep, read, centre, reaches):
    """A sum or an extreme of taps, written out or in loops."""
    graph = sweep.graph
    count = math.prod(high - low + 1 for low, high in reaches)
    if graph.chance(0.6) or not 1 < count <= 15:
        return weighted_sum(graph.random, [read(centre, tap) for tap in choose_taps(graph, reaches)])
    loops = {f"k{d}": pair for d, pair in enumerate(reaches) if pair != (0, 0)}
    tap = read(centre, [f"k{d}" if f"k{d}" in loops else 0 for d in range(len(reaches))]).tamed()
    total, counter = f"total{len(sweep.lines)}", graph.pick(list(loops))
    start, step, gain = graph.pick(
        [
            ("0.0", f"{total} += {tap}", count),
            ("0", f"{total} += (mod({counter}, 2) + 2) * {tap}", 3 * count),
            ("-2000.0", f"{total} = max({total}, {tap})", 1),
        ]
    )
    heads = "".join(f"for {k} = {low}..{high}; " for k, (low, high) in loops.items())
    sweep.lines += [f"{total} = {start}", heads + step + "; end" * len(loops)]
    return tap.within(total, gain)


def outputs(sweep, like):
    """One or two arrays for a sweep to write, and the condition under which it does."""
    graph = sweep.graph
    condition = ""
    if graph.is_odd():
        condition = graph.pick([f"{sweep.here(like)} > 3", f"mod({' + '.join(sweep.at)}, 3) != 1"])
    is_filled = sweep.misfit() and not condition and not any(map(any, sweep.margins))
    return [
        graph.allocate(like.size(), like.shapes, is_filled) for _ in range(1 + graph.chance(0.15))
    ], condition


def point(graph):
    x = graph.source()
    sweep, operands = Sweep(graph, x), [x, *graph.beside(x)]
    planes = [image for image in graph.images if image.shapes == tuple(shape[:2] for shape in x.shapes)]
    if x.rank == 3 and planes:
        operands[2:] = [graph.pick(planes)]
    images, condition = outputs(sweep, x)
    for y in images:
        term = pointwise(graph.random, [sweep.here(image, may_be_complex=True) for image in operands])
        if graph.chance(0.2):
            term = summed("({} + {})", term, Term(f"mod({sweep.at[0]} + 2 * {sweep.at[-1]}, 5)", 5))
        if graph.is_odd():
            term = summed("({} + {})", term, Term("floor(8 * rand())", 8))
        sweep.store(y, term, condition=condition)
    sweep.run()


def stencil(graph):
    x = graph.source()
    sweep, others = Sweep(graph, x), graph.beside(x, most=1)
    images, condition = outputs(sweep, x)
    read = sweep.reader(x, may_be_complex=True)
    for y in images:
        term = window(sweep, read, sweep.at, choose_reaches(graph, x))
        for other in others:
            tap = choose_taps(graph, choose_reaches(graph, x))[0]
            second = sweep.here(other) if graph.chance(0.5) else sweep.reader(other)(sweep.at, tap)
            term = summed("({} - {})", term, second)
        sweep.store(y, term, condition=condition)
    sweep.run()


def displaced(graph, x=None, y=None):
    """Its offsets are an argument."""
    x = x or graph.source()
    sweep = Sweep(graph, x)
    y = y or graph.allocate(x.size(), x.shapes, is_filled=True)
    shift, read = sweep.shift(), sweep.reader(x)
    choices = [shift, shift, f"(1 - {shift})", 1]
    offsets = [graph.pick(choices) if d in graph.spatial(x) else 0 for d in range(x.rank)]
    sweep.store(y, pointwise(graph.random, [read(sweep.at, offsets), read(sweep.at)]))
    sweep.run()


def interior(graph):
    """It leaves the border alone, and so needs no mode."""
    x = graph.source()
    reaches = choose_reaches(graph, x)
    sweep = Sweep(graph, x, margins=[(max(-low, 0), max(high, 0)) for low, high in reaches])
    if graph.chance(0.3):
        y = graph.assign(x.read().within("copy({})"), x.shapes)
    else:
        y = graph.allocate(x.size(), x.shapes, is_filled=False)
    read = sweep.reader(x, graph.pick(["", "", "checked", "unchecked"]))
    sweep.store(y, window(sweep, read, sweep.at, reaches))
    sweep.run()


def some_dimensions(graph, image):
    dimensions = list(graph.spatial(image))
    return dimensions if graph.chance(0.6) else [graph.pick(dimensions)]


def rescaled(graph, x, dimensions, form, change, is_filled=True):
    """An array whose extents in those dimensions are `change(n)`, which `form` spells."""
    size = listed(form.format(n) if d in dimensions else n for d, n in enumerate(x.extents()))
    return graph.allocate(size, x.resized(lambda d, n: change(n) if d in dimensions else n), is_filled)


def down(graph):
    x, factor = graph.source(), graph.pick([2, 2, 2, 3])
    dimensions, spare = some_dimensions(graph, x), graph.pick([0, factor - 1])
    if x.shortest(dimensions) < 3 * factor:
        return up(graph) if x.count() < 400 else stencil(graph)
    y = rescaled(graph, x, dimensions, f"int(({{}} + {spare}) / {factor})", lambda n: (n + spare) // factor)
    sweep = Sweep(graph, y)
    form = f"{factor}*{{}}" if graph.chance(0.85) else f"floor({{}} * {factor - 0.5})"
    centre = [form.format(i) if d in dimensions else i for d, i in enumerate(sweep.at)]
    sweep.store(y, window(sweep, sweep.reader(x), centre, choose_reaches(graph, x)))
    sweep.run()


def up(graph):
    """To a new size, or to that of an earlier array, which it is then combined with."""
    x, factor = graph.source(), graph.pick([2, 2, 2, 3])
    finer = [image for image in graph.images if image.rank == x.rank and image.count() > x.count()]
    finer = [image for image in finer if graph.is_volume or image.shapes[0][2:] == x.shapes[0][2:]]
    if finer:
        finer = [graph.pick(finer)]
        dimensions = [d for d in graph.spatial(x) if finer[0].shapes[0][d] > x.shapes[0][d]]
        y = graph.allocate(finer[0].size(), finer[0].shapes, is_filled=True)
    else:
        dimensions, short = some_dimensions(graph, x), graph.pick([0, 1])
        if x.count() * factor ** len(dimensions) > MOST_ELEMENTS:
            return stencil(graph)
        y = rescaled(graph, x, dimensions, f"{factor} * {{}} - {short}", lambda n: factor * n - short)
    sweep, form = Sweep(graph, y), graph.pick(COARSER[factor])
    centre, read = [form.format(i) if d in dimensions else i for d, i in enumerate(sweep.at)], sweep.reader(x)
    term = read(centre) if graph.chance(0.3) else window(sweep, read, centre, choose_reaches(graph, x))
    if graph.chance(0.3):
        term = summed(f"(mod({graph.pick(sweep.at)}, 2) == 0 ? {{}} : {{}})", read(centre), term)
    sweep.store(y, pointwise(graph.random, [term.tamed(), *map(sweep.here, finer)]))
    sweep.run()


def quads(graph):
    """Each position writes two elements along each of up to two dimensions."""
    x = graph.source()
    if 4 * x.count() > MOST_ELEMENTS:
        return down(graph)
    dimensions, short = some_dimensions(graph, x)[:2], graph.pick([0, 0, 1])
    corners = list(itertools.product(*([0, 1] if d in dimensions else [0] for d in range(x.rank))))
    has_gap = graph.is_odd()
    y = rescaled(graph, x, dimensions, f"2 * {{}} - {short}", lambda n: 2 * n - short, not has_gap)
    sweep = Sweep(graph, x)
    read = sweep.reader(x)
    for corner in corners[has_gap:]:
        place = [shifted(f"2*{i}", corner[d]) if d in dimensions else i for d, i in enumerate(sweep.at)]
        term = weighted_sum(graph.random, [read(sweep.at), read(sweep.at, list(corner))])
        sweep.store(y, term, place, mode="safe" * short)
    sweep.run()


def channels(graph):
    """One position for each pixel: it mixes channels, or makes them."""
    x = graph.source()
    if x.rank == 1 or graph.is_volume or (x.rank == 2 and 4 * x.count() > MOST_ELEMENTS):
        return point(graph)
    sweep, area = Sweep(graph, x, rank=2), x.extents()[:2]
    count = graph.pick([3, 4] if x.rank == 2 else [0, 0, 3])
    depth = (count,) * bool(count)
    y = graph.allocate(
        listed([*area, *depth]), tuple(shape[:2] + depth for shape in x.shapes), is_filled=True
    )
    read = sweep.reader(x)
    for channel in range(count or 1):
        if x.rank == 2:
            term = unary(graph.random, read(sweep.at, choose_taps(graph, choose_reaches(graph, x))[0]))
        else:
            term = weighted_sum(graph.random, [read([*sweep.at, str(c)]) for c in range(x.shapes[0][2])])
        sweep.store(y, term, sweep.at + [str(channel)] * bool(count))
    sweep.run()


def gather(graph):
    """Its indices are reversed, exchanged, fixed or read from an array."""
    x = graph.source()
    sweep, y = Sweep(graph, x), graph.allocate(x.size(), x.shapes, is_filled=True)
    first, *rest = sweep.at
    last = f"{sweep.parameter(x.extent(0), 'int')} - 1"
    places = [
        [i, *rest] for i in (f"{last} - {first}", "1", last, f"{first} + int({sweep.here(x).whole()}) - 9")
    ]
    places += [[rest[0], first, *rest[1:]], [f"{first} + {rest[0]}", *rest]] if rest else []
    sweep.store(y, pointwise(graph.random, [sweep.reader(x)(graph.pick(places)), sweep.here(x)]))
    sweep.run()


def update(graph, y=None, x=None):
    """In place, so that earlier stages must see the old values and later ones the new."""
    y = y or graph.source()
    others = [x] if x else graph.beside(y, most=1)
    if y.term.steps() > 2**16:
        return point(graph)
    sweep = Sweep(graph, y)
    if others:
        term = window(sweep, sweep.reader(others[0]), sweep.at, choose_reaches(graph, y)).tamed()
    else:
        term = Term(f"mod({sweep.at[0]}, 3)", 3)
    operator = graph.pick(["+=", "+=", "-=", "="] + ["^^="] * (not y.term.is_complex))
    if operator == "=":
        term = summed("({} + {})", sweep.here(y), term)
    sweep.store(y, term, operator=operator)
    sweep.run()


def overwrite(graph):
    """Uses an earlier array as the buffer for a new stage."""
    x = graph.source()
    others = [image for image in graph.beside(x) if image.term.steps() < 2**16]
    displaced(graph, x, *others[:1])
    for y in others[:1]:
        graph.continue_from(y)


def ping_pong(graph):
    x = graph.source()
    u = graph.assign(x.read().whole().within("scalar({})"), x.shapes, "scalar")
    v = graph.allocate(x.size(), x.shapes, is_filled=True, type="scalar")
    start, spare, is_swapped = u.term, graph.name("w"), graph.chance(0.5)
    with graph.nested(f"for {graph.name('round')} = 1..{graph.pick([2, 3, 5])}"):
        for old, new in [(u, v)] if is_swapped else [(u, v), (v, u)]:
            sweep = Sweep(graph, old)
            sweep.store(new, window(sweep, sweep.reader(old), sweep.at, choose_reaches(graph, x)).whole())
            sweep.run()
            new.term = replace(start, text=str(new))
        if is_swapped:
            graph.emit(f"{spare} = {u}; {u} = {v}; {v} = {spare}")
    graph.continue_from(u)


def rounds(graph):
    """Adds up a short pipeline over several shifts. Its buffers are made in each round, or once."""
    x = graph.source()
    total = graph.allocate(x.size(), x.shapes, is_filled=False, type="scalar")
    buffer = graph.allocate(x.size(), x.shapes, is_filled=True) if graph.chance(0.6) else None
    outer, graph.shift = graph.shift, graph.name("round")
    with graph.nested(f"for {graph.shift} = {graph.pick(['-1..1', '0..1', '-2..1'])}"):
        displaced(graph, x, buffer)
        last = graph.images[-1]
        if graph.chance(0.6):
            sweep, y = Sweep(graph, last), graph.allocate(x.size(), x.shapes, is_filled=True)
            sweep.store(y, window(sweep, sweep.reader(last), sweep.at, choose_reaches(graph, x)))
            sweep.run()
            last = y
        update(graph, total, last)
    graph.shift = outer
    total.add(total.term, times=3)
    graph.continue_from(total)


def failing(graph):
    """A checked read that may fall outside. What a failed stage has written is not looked at."""
    x, message = graph.source(), graph.name("e")
    with graph.nested("try", f'catch {message}\nprint "caught"\nend'):
        sweep, y = Sweep(graph, x), graph.allocate(x.size(), x.shapes, is_filled=True)
        offsets = [0] * x.rank
        offsets[graph.pick(graph.spatial(x))] = graph.pick([1, -1, sweep.shift()])
        sweep.store(y, sweep.reader(x, "checked")(sweep.at, offsets))
        sweep.run()
        if graph.chance(0.5):
            graph.emit(f"print max({unary(graph.random, y.read())})")


def reduction(graph, x):
    """The name of a number that a kernel's output or a loop's variable gathers."""
    sweep, result = Sweep(graph, x), graph.name("r")
    read = sweep.reader(x, limit=2**23 // x.count())
    term = read(sweep.at, choose_taps(graph, choose_reaches(graph, x))[0] if graph.chance(0.4) else None)
    if sweep.is_loop:
        graph.emit(f"{result} = 0.0")
    sweep.lines.append(
        f"{result if sweep.is_loop else 'out'} {graph.pick(['+=', '+=', '^^=', '__='])} {term}"
    )
    sweep.run("out:scalar", result)
    return result
