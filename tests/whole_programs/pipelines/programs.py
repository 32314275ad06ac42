"""A seed gives one pipeline, its inputs, and the calls that print what it gives."""

from ...differential.tree import line
from ..scope import block
from . import swept, whole
from .graph import Graph, Image, listed
from .terms import Term

COMMON = {swept.stencil: 8, swept.point: 5, whole.expression: 4}
# A program draws on a few of these, so that each meets itself and the others often.
OTHERS = {
    swept.displaced: 3,
    swept.interior: 3,
    swept.down: 5,
    swept.up: 5,
    swept.quads: 2,
    swept.channels: 4,
    swept.gather: 1,
    swept.update: 3,
    swept.overwrite: 2,
    swept.ping_pong: 1,
    swept.rounds: 2,
    swept.failing: 1,
    whole.slices: 4,
    whole.strided: 2,
    whole.planes: 3,
    whole.broadcast: 2,
    whole.in_place: 2,
    whole.library: 4,
    whole.reshaped: 2,
    whole.host_access: 2,
    whole.keep: 2,
    whole.release: 3,
}


def choose_shape(random, kind):
    if kind == "signal":
        return (random.randint(*random.choice([(20, 90), (200, 2500)])),)
    if kind == "volume":
        return (random.randint(6, 20), random.randint(5, 12), random.randint(5, 10))
    heights, widths = random.choice(
        [((9, 16), (7, 14))] * 4 + [((17, 36), (7, 24))] * 4 + [((37, 70), (20, 45))]
    )
    return (random.randint(*heights), random.randint(*widths), *{"grey": [], "rgb": [3], "rgba": [4]}[kind])


def choose_shapes(random, kind):
    """One for each call. Most calls repeat a size, since a sequence may be merged only once it recurs."""
    sizes = [choose_shape(random, kind) for _ in range(2)]
    return tuple(sizes[k] for k in random.choice([[0], [0, 0], [0, 0], [0, 0], [0, 1], [0, 0, 1], [0, 1, 0]]))


def add_stages(graph):
    random = graph.random
    weights = {stage: weight for stage, weight in COMMON.items() if graph.chance(0.8)}
    weights |= {stage: 2 * OTHERS[stage] for stage in random.sample(list(OTHERS), graph.pick([1, 3, 5, 8]))}
    for stage in random.choices(
        list(weights), list(weights.values()), k=graph.pick([2, 3, 4] * 3 + [*range(5, 13)])
    ):
        stage(graph)


def reduced(graph, image, name):
    term = image.read(name, limit=2**23 // image.count())
    return f"{graph.pick(['sum', 'sum', 'max', 'min'])}({term})"


def add_results(graph):
    """Each is a name, and the form in which it is printed."""
    *earlier, last = graph.images
    graph.results += [(str(x), "{}") for x in earlier if graph.chance(graph.oddity if x.is_read else 0.8)]
    way = graph.pick(["array"] * 7 + ["kernel", "call", "caller"])
    if way == "kernel":
        graph.results.append((swept.reduction(graph, last), "{}"))
    elif way == "call":
        name = graph.name("r")
        graph.emit(f"{name} = {reduced(graph, last, str(last))}")
        graph.results.append((name, "{}"))
    else:
        graph.results.append((str(last), "{}" if way == "array" else reduced(graph, last, "{}")))
    graph.random.shuffle(graph.results)


def made(graph, name, shape, type):
    """An input, which a write by the host may force into memory."""
    text = f"{name} = {type}(data({listed(shape)}, {graph.random.randint(1, 22)}))"
    return line("{}", text + f"; {name}[{', '.join('0' * len(shape))}] = 2" * graph.chance(0.7))


def calls(graph, inputs, types):
    names = [f"out{k}$" for k in range(len(graph.results))]
    arguments = [f"in{k}$" for k in range(len(inputs))]
    shift = graph.random.randint(-2, 2)
    for shape in inputs[0].shapes:
        yield from (made(graph, name, shape, type) for name, type in zip(arguments, types, strict=True))
        shift = shift if graph.chance(0.6) else graph.random.randint(-2, 2)
        targets = listed(names) if len(names) > 1 else names[0]
        yield line("{} = pipeline$({}, {})", targets, ", ".join(arguments), shift)
        if graph.is_odd():
            yield line("{}", graph.pick([f"in0$[{', '.join('1' * len(shape))}] = 7", "in0$ += 1"]))
        for name, (_, form) in zip(names, graph.results, strict=True):
            yield line("{}", shown(name, form))
        if graph.is_odd():
            yield line('print "input", in0$')


def shown(name, form):
    return f'print "{name}", type({form.format(name)}), {form.format(name)}'


def pipeline(random):
    kind = random.choice(["grey"] * 6 + ["rgb", "rgb", "rgba", "signal", "volume"])
    graph, shapes = Graph(random, kind == "volume"), choose_shapes(random, kind)
    is_function = len(shapes) > 1 or graph.chance(0.3)
    types = [graph.pick(graph.types).replace("cscalar", "scalar") for _ in range(graph.pick([1, 1, 2]))]
    inputs = [Image(Term(graph.name("x"), 17), shapes, type) for type in types]
    graph.images += inputs
    add_stages(graph)
    add_results(graph)
    if not is_function:
        start = [made(graph, x, shapes[0], x.type) for x in inputs]
        start.append(line("{} = {}", graph.shift, random.randint(-2, 2)))
        kept = [name for name, _ in graph.results]
        ending = [line("{} = 0", str(x)) for x in graph.images if str(x) not in kept and graph.chance(0.9)]
        ending += [line("{}", shown(name, form)) for name, form in graph.results]
        return block(graph.kernels + start + graph.statements + ending)
    names = [f"y{k}$" for k in range(len(graph.results))]
    for name, (result, _) in zip(names, graph.results, strict=True):
        graph.emit(f"{name} = {result}")
    head = f"function {listed(names)} = pipeline$({', '.join(map(str, inputs))}, {graph.shift})"
    return block(
        [*graph.kernels, line("{}\n{}end", head, block(graph.statements)), *calls(graph, inputs, types)]
    )
