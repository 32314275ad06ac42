"""Kernels with instances: as arguments, captures and locals, in arrays, and holding arrays."""

from dataclasses import replace
from itertools import count
from random import Random

from .arrays import WRAPPING_MODES, Array
from .classes import choose_classes, definition
from .forms import by_form
from .instances import Function, InFunction, Instances, Place, Table, converted, kind_of
from .programs import Program, Surroundings, choose_grid, choose_input, choose_result, write_body
from .tree import joined

EITHER = "function y = __device__ either$[T](c, a : T, b : T); y = b; if c; y = a; end; end\n"


def data(field, shape, salt):
    """An array of values for a field, which has a further dimension if that is a vector."""
    sort = {"scalar": "wild", "uint64": "uint32"}.get(field.element, field.element)
    sort = "small" if kind_of(field) == "small" else sort
    values = Array("", sort, shape + [field.length] * bool(field.length)).creation(salt).removeprefix(" = ")
    return f"{values} * (1 - 2i)" if field.element == "cscalar" else converted(field, values)


def gathered(random, place):
    """A call that makes the instance from its plain form."""
    own = [member for member in place.of_class.members() if member.path.count(".") == 1]
    values = {
        member.field.name: gathered(random, place.inside(member))
        if member.field.of_class
        else place.plain(member)
        for member in own
    }
    return place.of_class.call(random, values)


class Setting:
    """Writes the host's code around the kernel."""

    def __init__(self, random):
        self.random, self.salts = random, count()
        self.around = Surroundings()
        self.held = {}  # The type of each field of `job`.

    def give(self, name, type):
        """As an argument, a capture or a field of `job`. Returns what the kernel writes before the name."""
        way = self.random.choice(["argument", "argument", "capture", "field"][: 3 + (name != "job")])
        if way == "field":
            self.held[name] = type
        elif way == "argument":
            self.around.parameters += by_form(f"{name} : {type}, ")
            self.around.arguments += by_form(f"{name}, ")
        return "job." * (way == "field")

    def instance(self, name, of_class):
        place = Place(name, of_class, is_writable=False)
        for leaf in of_class.leaves():
            first = f"[0, 0..{leaf.field.length - 1}]" if leaf.field.length else "[0]"
            self.around.before += (
                f"{place.plain(leaf)} = ({data(leaf.field, [2], next(self.salts))}){first}\n"
            )
            self.around.parameters += by_form("", f"{place.plain(leaf)} : {leaf.field.type}, ")
            self.around.arguments += by_form("", f"{place.plain(leaf)}, ")
            if leaf.is_writable and self.random.random() < 0.3:
                changed = converted(leaf.field, f"1 - {place.both(leaf)}")
                self.around.between += f"{place.both(leaf)} = {changed}\n"
        self.around.before += by_form(f"{name} = {gathered(self.random, place)}\n")
        return replace(place, holder=self.give(name, of_class.name))

    def table(self, array, of_class, is_filled=True, is_written=True):
        name, shape, whole = array.name, array.shape, Place(array.name, of_class)
        mode = f"'{array.mode}" if array.mode else by_form("", "'safe", "'safe")
        type = of_class.array_type(len(shape))
        for leaf in of_class.leaves():
            values = data(leaf.field, shape, next(self.salts))
            if not is_filled:
                values = converted(leaf.field, f"zeros(size({values}))")
            self.around.before += f"{whole.plain(leaf)} : '{array.mode or 'safe'} = {values}\n"
            self.around.after += (
                f"print reshape({whole.both(leaf)}, numel({whole.both(leaf)}))\n" * is_written
            )
        text = f"{name} : {type}{mode} = {type}({str(shape)[1:-1]})\n"
        if is_filled:
            place = replace(whole, index=", ".join(f"at{d}" for d in range(len(shape))))
            text += "".join(f"for at{d} = 0..{extent - 1}\n" for d, extent in enumerate(shape))
            text += f"{place.text} = {gathered(self.random, place)}\n" + "end\n" * len(shape)
        self.around.before += by_form(text)
        return Table(array, of_class, self.give(name, type + mode))

    def maybe_held(self, array):
        if self.random.random() < 0.5:
            return array
        self.held[array.name] = array.parameter("safe").partition(":")[2]
        return replace(array, name=by_form("job.") + array.name)

    def finish(self):
        if self.held:
            self.around.definitions += by_form(definition("work$", self.random.random() < 0.5, self.held))
            self.around.before += by_form(f"job = work$({', '.join(self.held)})\n")
            self.give("job", "work$")
        return self.around


def write_functions(random, channels, classes):
    functions, texts = [], []
    for number in range(random.randint(0, 3)):
        function = Function(f"method{number}$", random.choice(classes), random.choice(classes))
        if function.gives.has_constructor and all(known.takes for known in functions):
            function = Function(function.gives.name, None, function.gives)
        texts.append(InFunction(random, channels, classes, functions).function(function))
        functions.append(function)
    return functions, joined("", "", texts)


def generate_with_classes(seed):
    random = Random(f"classes {seed}")
    channels, grid, block = random.choice([2, 3, 3, 4]), [], []
    while not 0 < len(grid) <= 3 or grid[0] > 39:
        grid = choose_grid(random, channels)
    if random.random() < 0.12:
        block = random.choice([[5], [16], [37], [2, 3], [4, 8]])
        grid = [extent * random.randint(1, 3) for extent in block]
    classes, setting = choose_classes(random, channels), Setting(random)
    functions, function_texts = write_functions(random, channels, classes)
    setting.around.definitions = by_form("".join(of_class.definition() for of_class in classes) + EITHER)

    inputs = [choose_input(random, f"x{i}", grid, channels, sort) for i, sort in enumerate(["small", "int"])]
    results = [choose_result(random, "y0", grid, channels)]
    writer = Instances(random, grid, channels, block, False, classes, functions)
    writer.inputs, writer.results = (
        list(map(setting.maybe_held, inputs)),
        list(map(setting.maybe_held, results)),
    )
    writer.names, writer.offsets = [("int", "n"), ("small", "f"), ("uniform", "n")], ["n", "r"]
    writer.places = [setting.instance(f"g{i}", random.choice(classes)) for i in range(random.randint(1, 2))]

    modes = ["", "", "safe", *WRAPPING_MODES]
    if random.random() < 0.7:
        array = Array("source", "", random.choice([grid, grid, [5], [3, 4]]), random.choice(modes))
        writer.sources = [setting.table(array, random.choice(classes), is_written=False)]
    if random.random() < 0.7:
        array = Array("target", "", grid, random.choice([*modes, "checked", "unchecked"]))
        writer.targets = [setting.table(array, random.choice(classes), is_filled=random.random() < 0.5)]
    summed = random.choice(classes)
    if any(leaf.is_writable for leaf in summed.leaves()) and random.random() < 0.5:
        array = Array("sums", "", random.choice([[1], [7], [3, 4]]), random.choice(modes))
        writer.sums = [setting.table(array, summed, is_filled=False)]

    parts = [
        "path = 0\n",
        writer.new_instance(),
        writer.field_store(),
        writer.statement(2),
        *write_body(writer, "general"),
    ]
    parts += [writer.assign(writer.own_place()) for _ in writer.targets if random.random() < 0.5]
    body = joined("", "", [function_texts, "<kernel>", *parts])
    launches = [(random.randint(0, 3), random.choice([0.5, -2.0])) for _ in range(random.randint(1, 2))]
    inputs.append(Array("w", "small", [5, 5], "safe"))
    written = results + writer.written
    around = setting.finish()
    return Program(
        seed, grid, block, False, channels, inputs, written, writer.outputs, launches, 1, body, around
    )
