"""Stages that are array expressions or library calls, and what the host does between stages."""

import math

from ..library import MASKS
from .graph import MOST_ELEMENTS, listed, shifted
from .swept import choose_reaches, choose_taps, some_dimensions
from .terms import Term, complex_of, pointwise, summed, unary, weighted_sum

# With the factor by which each may grow a value.
SAME_SIZE = [
    ("copy({x})", 1),
    ("circshift({x}, {shift})", 1),
    ("reshape(reshape({x}, numel({a})), {size})", 1),
]
SAME_SIZE += [("fliplr({x})", 1), ('imfilter({x}, [1, 2, -1], "{mode}")', 4)]
ON_IMAGES = [('imfilter({x}, {mask}, "{mode}")', 5)] * 3 + [
    ("imfilter({x}, {mask})", 5),
    ('imfilter({x}, {mask}, [0, 0], "{mode}")', 5),
    ('conv2({x}, {mask}, "same")', 5),
    ("circshift({x}, [{shift}, -1])", 1),
    ("flipud({x})", 1),
    ("imerode({x}, ones(3, 3))", 1),
    ("imdilate({x}, [[1, 1, 0]])", 1),
    ("immedfilt({x}, 1)", 1),
]


def expression(graph):
    x = graph.source()
    term = pointwise(graph.random, [image.read(may_be_complex=True) for image in [x, *graph.beside(x)]])
    if graph.is_odd():
        term = summed("({} + {})", term, Term(f"floor(8 * rand({x.size()}))", 8))
    type = graph.pick(graph.types)
    if type == "cscalar":
        term = complex_of(term.real(), x.read())
    elif type != "scalar":
        term = summed(type + "({})", term.real(), Term("", 1))
    graph.assign(term, x.shapes)


def ranges(x, margins, offsets):
    return listed(
        f"{before + k}..{shifted(x.extent(d), k - after - 1)}" if before or after or k else ":"
        for d, ((before, after), k) in enumerate(zip(margins, offsets, strict=True))
    )


def slices(graph):
    """A stencil: of the interior, into a smaller array or a slice; or of everything, through a mode."""
    x = graph.source()
    reaches = choose_reaches(graph, x)
    margins, name = [(max(-low, 0), max(high, 0)) for low, high in reaches], x
    if graph.chance(0.25) or any(x.shortest([d]) - sum(pair) < 3 for d, pair in enumerate(margins)):
        margins, name = [(0, 0)] * x.rank, graph.with_mode(x, graph.pick(graph.modes))
    taps = [x.read(f"{name}{ranges(x, margins, tap)}") for tap in choose_taps(graph, reaches)]
    term, way = weighted_sum(graph.random, taps), graph.pick(["smaller", "smaller", "new", "new", "in place"])
    if way == "smaller":
        graph.assign(term, x.resized(lambda d, n: n - sum(margins[d])))
        return
    y = x if way == "in place" and x.term.steps() < 2**16 else graph.allocate(x.size(), x.shapes, False)
    graph.emit(f"{y}{ranges(x, margins, [0] * x.rank)} {graph.pick(['=', '=', '+='])} {term}")
    y.add(term)


def strided(graph):
    x, step = graph.source(), graph.pick([2, 2, 3])
    dimensions, first = some_dimensions(graph, x), graph.pick([0, 0, 1])

    def every(image):
        return listed(
            f"{first}..{step}..{n}-1" if d in dimensions else ":" for d, n in enumerate(image.extents())
        )

    if x.shortest(dimensions) > 3 * step and graph.chance(0.7):
        shapes = x.resized(lambda d, n: len(range(first, n, step)) if d in dimensions else n)
        graph.assign(unary(graph.random, x.read(f"{x}{every(x)}")), shapes)
    elif x.count() * step ** len(dimensions) <= MOST_ELEMENTS:
        size = listed(f"{step} * {n}" if d in dimensions else n for d, n in enumerate(x.extents()))
        y = graph.allocate(size, x.resized(lambda d, n: step * n if d in dimensions else n), is_filled=False)
        graph.emit(f"{y}{every(y)} = {x.read()}")
        y.add(x.read())


def planes(graph):
    """Takes channels apart, puts them together, or repeats a matrix over them."""
    x = graph.source()
    if x.rank == 3:
        area, depth = tuple(shape[:2] for shape in x.shapes), x.shortest([2])
        parts = [x.read(f"{x}[:, :, {c}]") for c in graph.random.sample(range(depth), graph.pick([1, 2, 3]))]
        if graph.chance(0.2):
            parts = [x.read().within("squeeze(sum({}, 2))", max(shape[2] for shape in x.shapes)).tamed()]
        grey = graph.assign(pointwise(graph.random, parts), area)
        if graph.chance(0.5):
            graph.assign(pointwise(graph.random, [x.read(), grey.read()]), x.shapes)
    elif x.rank == 2 and 3 * x.count() <= MOST_ELEMENTS:
        y = graph.allocate(
            listed([*x.extents(), 3]), tuple((*shape, 3) for shape in x.shapes), is_filled=True
        )
        for channel in range(3):
            term = unary(graph.random, graph.pick([x, *graph.beside(x)]).read())
            graph.emit(f"{y}[:, :, {channel}] = {term}")
            y.add(term)
    else:
        expression(graph)


def broadcast(graph):
    """Combines an array with one of its rows or columns, or with a reduction of it."""
    x = graph.source()
    d = graph.random.randrange(x.rank) + (x.rank == 1)
    longest, whole = max(map(max, x.shapes)), x.read()
    parts = [whole.within(f"{name}({{}}, {d})") for name in ("maxdim", "mindim")] + [whole.within("max({})")]
    parts += [whole.within(f"{name}({{}}, {d})", longest).tamed() for name in ("sum", "sum", "cumsum")]
    if x.rank == 2:
        parts += [x.read(f"{x}[1, :]"), x.read(f"{x}[:, 1]")]
    part = graph.pick(parts)
    if graph.chance(0.5):
        name = graph.name("b")
        graph.emit(f"{name} = {part}")
        part = part.within(name)
    graph.assign(pointwise(graph.random, [whole, part]), x.shapes)


def in_place(graph):
    y = graph.source()
    if y.term.steps() > 2**16:
        return
    term = unary(graph.random, graph.pick([y, *graph.beside(y)]).read())
    if graph.chance(0.25):
        graph.emit(f"{y}[{term} > 4] = 1")
    else:
        graph.emit(f"{y} {graph.pick(['+=', '+=', '-='])} {term}")
        y.add(term)


def library(graph):
    x = graph.source()
    form, gain = graph.pick(SAME_SIZE + ON_IMAGES * (x.rank > 1))
    mode, mask = graph.pick(graph.modes).replace("safe", "zero"), graph.pick(MASKS)
    form = form.format(x="{}", a=x, size=x.size(), shift=graph.shift, mode=mode, mask=mask)
    graph.assign(x.read().within(form, gain), x.shapes)


def reshaped(graph):
    """Library calls that give another size."""
    x = graph.source()
    mode = graph.pick(graph.modes).replace("safe", "zero")
    forms = [(f"reshape({{}}, numel({x}))", lambda *shape: (math.prod(shape),))] * (x.count() < 2000)
    if x.rank > 1:
        forms += [("transpose({})", lambda h, w, *rest: (w, h, *rest))] * 3
        forms += [(f'bound_extension({{}}, 2, 1, "{mode}")', lambda h, w, *rest: (h + 4, w + 2, *rest))]
    if x.rank > 1 and 4 * x.count() <= MOST_ELEMENTS:
        forms += [('imresize({}, 2, "nearest")', lambda h, w, *rest: (2 * h, 2 * w, *rest))]
        forms += [("repmat({}, 2, 1)", lambda h, w, *rest: (2 * h, w, *rest))]
    if forms:
        form, change = graph.pick(forms)
        graph.assign(x.read().within(form), tuple(change(*shape) for shape in x.shapes))


def element(graph, image):
    return f"{image}{listed(graph.pick([0, 1, f'{n}-1']) for n in image.extents())}"


def host_access(graph):
    x = graph.pick(graph.images)
    if graph.chance(0.5):
        graph.emit(f"print {element(graph, x)}")
    else:
        graph.emit(f"{element(graph, x)} {graph.pick(['=', '+='])} 9")
        x.add(Term("", 9))


def keep(graph):
    """Holds an array by another name, in a cell or in an object, to the end."""
    x, name = graph.source(), graph.name("kept")
    forms = [("{0} = {1}", "{0}"), ("{0} = `1, {1}'", "{0}[1]"), ("{0} = object(); {0}.x = {1}", "{0}.x")]
    form, use = graph.pick(forms)
    graph.emit(form.format(name, x))
    graph.results.append((name, use.format("{}")))


def release(graph):
    """Lets an array die before the end."""
    if spent := [image for image in graph.images[:-1] if image.is_read]:
        x = graph.pick(spent)
        graph.images.remove(x)
        graph.emit(f"{x} = 0")
