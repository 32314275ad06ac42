"""Statements on instances. Each has a plain form, with a variable or an array for every field."""

from dataclasses import dataclass, replace

from .arrays import Array
from .classes import Class
from .expressions import INTEGERS
from .forms import by_form
from .statements import INTEGER_UPDATES, REAL_UPDATES, Statements
from .tree import Node, joined, line, node

NARROW = ["uint8", "int8", "int16", "uint16"]


def kind_of(field):
    """Of the expressions that a number of the field is. Vectors of scalars and complex numbers stay small."""
    if field.element == "cscalar" or (field.element == "scalar" and field.length):
        return "small"
    return "int" if field.element in NARROW else field.element


def converted(field, text):
    return f"({text} + 0i)" if field.element == "cscalar" else f"{field.element}({text})"


def zero(field):
    return converted(field, f"zeros({field.length})" if field.length else "0")


@dataclass(frozen=True)
class Place:
    """An instance in a variable, in an array if it has an index, or in a field of either."""

    name: str
    of_class: Class
    is_writable: bool = True
    index: str = ""
    path: str = ""
    holder: str = ""  # Such as "job.", if an instance holds the variable.

    @property
    def text(self):
        return self.holder + self.name + f"[{self.index}]" * bool(self.index) + self.path

    def inside(self, member):
        return replace(self, of_class=member.field.of_class, path=self.path + member.path)

    def plain(self, leaf, item=None):
        if item is None and self.index and leaf.field.length:
            item = f"0..{leaf.field.length - 1}"
        index = ", ".join(filter(None, [self.index, item]))
        return self.name + (self.path + leaf.path).replace(".", "_") + f"[{index}]" * bool(index)

    def plain_leaves(self):
        return [self.plain(leaf) for leaf in self.of_class.leaves()]

    def both(self, leaf, item=None):
        return by_form(self.text + leaf.path + f"[{item}]" * bool(item), self.plain(leaf, item))


@dataclass(frozen=True)
class Table:
    """An array of instances."""

    array: Array  # For its name, shape and mode.
    of_class: Class
    holder: str = ""

    def at(self, index, is_writable=True):
        return Place(self.array.name, self.of_class, is_writable, index, holder=self.holder)


@dataclass(frozen=True)
class Value:
    text: str
    leaves: list  # In the plain form,
    before: str = ""  # after these statements.


@dataclass(frozen=True)
class Function:
    """`name(self, pos, f = 0.5)`, which gives an instance. A constructor has no `self`."""

    name: str
    takes: Class | None
    gives: Class


def assign_all(names, values):
    return "".join(f"{name} = {value}\n" for name, value in zip(names, values, strict=True))


class Instances(Statements):
    def __init__(self, random, grid, channels, block, ordered, classes, functions):
        super().__init__(random, grid, channels, block, ordered)
        self.classes, self.functions = classes, functions
        self.places, self.outer_places = [], 0
        self.sources, self.targets, self.sums = [], [], []  # Tables.
        self.operands = []

    def scope(self, **flags):
        return super().scope(places=list(self.places), outer_places=len(self.places), **flags)

    def statement(self, depth):
        if self.chance(0.5):
            return super().statement(depth)
        choices = [self.new_instance, self.reassignment] * 2 + [self.field_store] * 4 + [self.comparison]
        choices += [self.element_store] * 2 * bool(self.targets) + [self.field_tally] * bool(self.sums)
        return self.random.choice(choices + [self.local_table] * self.chance(0.5))()

    # ---- Both forms share the operands of a statement, so that they shrink together.

    def operand(self, expression):
        self.operands.append(expression)
        return f"{{{len(self.operands) - 1}}}"

    def finish(self, text):
        operands, self.operands = self.operands, []
        return Node("statement", text, tuple(operands))

    # ---- Reading.

    def any_place(self):
        if self.sources and self.chance(0.3):
            table = self.random.choice(self.sources)
            with self.scope(sources=[]):
                index = ", ".join(str(self.index(table.array, d, 0)) for d in range(len(table.array.shape)))
            return table.at(index, is_writable=False)
        return self.own_place() if self.targets and self.chance(0.1) else self.random.choice(self.places)

    def own_place(self):
        return self.random.choice(self.targets).at(", ".join(self.position))

    def item(self, field):
        if not field.length:
            return None
        if self.chance(0.7):
            return str(self.random.randrange(field.length))
        return f"periodize({self.random.choice(self.offsets + self.position)}, {field.length})"

    def number_at(self, place, leaf):
        text = place.both(leaf, self.item(leaf.field))
        return f"{self.random.choice(['real', 'imag'])}({text})" if leaf.field.element == "cscalar" else text

    def leaf(self, kind, depth):
        if self.places and self.chance(0.6):
            place = self.any_place()
            for leaf in self.random.sample(place.of_class.leaves(), len(place.of_class.leaves())):
                if kind == "vector" and leaf.field.length and leaf.field.element == "scalar":
                    return node(kind, "{}", place.both(leaf))
                if kind_of(leaf.field) in (kind, "small" * (kind == "scalar")):
                    return node(kind, "{}", self.number_at(place, leaf))
        return super().leaf(kind, depth)

    def trace(self, variables):
        dying = [place for place in self.places[self.outer_places :] if place.is_writable]
        read = [self.number_at(place, leaf) for place in dying for leaf in place.of_class.leaves()]
        return super().trace([*variables, *[("", text) for text in read]])

    # ---- Values.

    def number(self, field):
        if field.element == "cscalar":
            return f"complex({', '.join(self.operand(self.expression('small', 1)) for _ in range(2))})"
        return self.operand(self.expression(kind_of(field), 1))

    def field_value(self, field):
        if not field.length:
            return self.number(field)
        if field.element == "scalar":
            return self.operand(self.expression("vector", 1))
        return f"[{', '.join(converted(field, self.number(field)) for _ in range(field.length))}]"

    def constructed(self, of_class, depth):
        given, leaves, before = {}, [], ""
        for field in of_class.fields:
            if self.chance(0.25):
                leaves += [zero(leaf.field) for leaf in Class("", False, (field,)).leaves()]
            elif field.of_class:
                inner = self.value(field.of_class, depth - 1)
                given[field.name], leaves, before = inner.text, leaves + inner.leaves, before + inner.before
            else:
                given[field.name] = self.field_value(field)
                leaves.append(converted(field, given[field.name]))
        return Value(of_class.call(self.random, given), leaves, before)

    def held(self, of_class):
        """Host code would share what a kernel copies."""
        for _ in range(4 * bool(self.places)):
            place = self.any_place()
            inner = [place.inside(member) for member in place.of_class.members() if member.field.of_class]
            if found := [part for part in (place, *inner) if part.of_class == of_class]:
                place = self.random.choice(found)
                is_shared = of_class.can_change and not place.index
                host = f"copy({place.text})" if is_shared else place.text
                # A captured vector is an array, which only arithmetic copies.
                leaves = [
                    converted(leaf.field, "1 * " * bool(leaf.field.length) + place.plain(leaf))
                    for leaf in of_class.leaves()
                ]
                return Value(by_form(host if self.chance(0.1) else place.text, "", host), leaves)
        return None

    def called(self, function, depth):
        own = self.value(function.takes, depth - 1) if function.takes else Value("", [])
        pos, f = (self.operand(self.expression(kind, 1)) for kind in ("int", "small"))
        forms = [(f"{pos}, {f}", f), (f"f := {f}, pos := {pos}", f), (f"{pos}, f := {f}", f), (pos, "0.5")]
        rest, f = self.random.choice(forms if function.takes else forms[1:2])
        calls = [f"{own.text}.{function.name}({rest})", f"{function.name}({own.text}, {rest})"]
        text = self.random.choice(calls) if function.takes else f"{function.name}({rest})"
        results = Place(self.fresh("r"), function.gives).plain_leaves()
        call = f"[{', '.join(results)}] = plain_{function.name}({', '.join([*own.leaves, pos, f])})\n"
        return Value(text, results, own.before + call)

    def chosen(self, of_class, depth):
        condition = self.operand(self.expression("condition", 1))
        a, b = (self.value(of_class, depth - 1) for _ in range(2))
        form = self.random.choice(["({} ? {} : {})", "either$({}, {}, {})"])
        leaves = [f"({condition} ? {x} : {y})" for x, y in zip(a.leaves, b.leaves, strict=True)]
        return Value(form.format(condition, a.text, b.text), leaves, a.before + b.before)

    def value(self, of_class, depth=1):
        functions = [function for function in self.functions if function.gives == of_class]
        if depth > 0 and functions and self.chance(0.35):
            return self.called(self.random.choice(functions), depth)
        if depth > 0 and self.chance(0.2):
            return self.chosen(of_class, depth)
        return (self.chance(0.65) and self.held(of_class)) or self.constructed(of_class, depth)

    # ---- Statements.

    def assign(self, place):
        value, spare = self.value(place.of_class), Place(self.fresh("e"), place.of_class).plain_leaves()
        plain = value.before + assign_all(spare, value.leaves) + assign_all(place.plain_leaves(), spare)
        return self.finish(by_form(f"{place.text} = {value.text}\n", plain))

    def new_instance(self, name=None, of_class=None):
        place = Place(name or self.fresh("q"), of_class or self.random.choice(self.classes))
        statement = self.assign(place)
        self.places.append(place)
        return statement

    def writable_place(self):
        places = [place for place in self.places if place.is_writable]
        return self.random.choice(places) if places else None

    def reassignment(self, place=None):
        if not (place := place or self.writable_place()):
            return self.new_instance()
        inner = [place.inside(m) for m in place.of_class.members() if m.field.of_class and m.is_writable]
        return self.assign(self.random.choice([place, place, *inner]))

    def field_store(self, place=None):
        place = place or self.writable_place()
        leaves = [leaf for leaf in place.of_class.leaves() if leaf.is_writable] if place else []
        if not leaves:
            return self.reassignment(place)
        leaf = self.random.choice(leaves)
        field, kind = leaf.field, kind_of(leaf.field)
        updates = INTEGER_UPDATES if kind in INTEGERS else ["^^="] if kind == "small" else REAL_UPDATES
        update = "=" if field.element == "cscalar" or self.chance(0.5) else self.random.choice(updates)
        item = self.item(field) if self.chance(0.5) or update == "*=" else None
        value = self.number(field) if item else self.field_value(field)
        text = f"{place.both(leaf, item)} {update} {value}\n"
        if not place.index:
            text += by_form("", f"{place.plain(leaf)} = {converted(field, place.plain(leaf))}\n")
        return self.finish(text)

    def element_store(self):
        return self.random.choice([self.field_store, self.reassignment])(self.own_place())

    def field_tally(self):
        """A field always gets the same update, on which the order has no effect."""
        table = self.random.choice(self.sums)
        leaf = self.random.choice([leaf for leaf in table.of_class.leaves() if leaf.is_writable])
        field, item = leaf.field, self.item(leaf.field) if self.chance(0.5) else None
        place = table.at(", ".join(self.operand(self.expression("int", 1)) for _ in table.array.shape))
        if kind_of(field) in ("scalar", "double"):
            field = replace(field, element="scalar", length=self.channels)
            item = item or self.item(leaf.field)
        value = self.field_value(field) if leaf.field.length and not item else self.number(field)
        return self.finish(f"{place.both(leaf, item)} {'^^=' if field.element in NARROW else '+='} {value}\n")

    def comparison(self):
        if not (classes := [of_class for of_class in self.classes if not of_class.can_change]):
            return self.field_store()
        of_class, name = self.random.choice(classes), self.fresh("v")
        a, b = self.value(of_class), self.value(of_class)
        equal = " && ".join(f"all({x} == {y})" for x, y in zip(a.leaves, b.leaves, strict=True))
        sign, plain = self.random.choice([("==", f"({equal})"), ("!=", f"(!({equal}))")])
        self.variables.append(("int", name))
        test = by_form(f"({a.text} {sign} {b.text})", plain)
        return self.finish(f"{by_form('', a.before + b.before)}{name} = 0 + {test}\n")

    def local_table(self):
        name, of_class, size = self.fresh("t"), self.random.choice(self.classes), self.random.choice([2, 5])
        plain = ""
        for leaf in of_class.leaves():
            sizes = [size, leaf.field.length] if leaf.field.length else [size]
            array = f"{['vec', 'mat'][len(sizes) - 1]}[{leaf.field.element}]({str(sizes)[1:-1]})"
            plain += f"{Place(name, of_class).plain(leaf)} = {array}\n"
        slots = [f"periodize({at}, {size})" for at in self.random.choices(self.offsets + self.position, k=2)]
        first, second = (Place(name, of_class, index=slot) for slot in slots)
        steps = [line(by_form(f"{name} = vec[{of_class.name}]({size})", plain)), self.assign(first)]
        self.places += [first, second]
        return joined("statement", "", [*steps, self.field_store(second)])


class InFunction(Instances):
    """The body of a __device__ function, which has no arrays."""

    def __init__(self, random, channels, classes, functions):
        super().__init__(random, [1], channels, [], False, classes, list(functions))
        self.names, self.offsets = [("int", "pos"), ("small", "f")], ["pos"]
        self.store = self.tally = self.reduction = self.assertion = self.definition

    def edge_guard(self):
        return node("condition", "(pos > {})", self.offset())

    def function(self, function):
        own = [Place("self", function.takes)] if function.takes else []
        self.places += own
        body = [self.new_instance("y", function.gives), self.statements(1)]
        rest = "pos : int, f : scalar"
        parameters = f"self : {function.takes.name}, {rest} = 0.5" if function.takes else rest
        plain = ", ".join([*(name for place in own for name in place.plain_leaves()), rest])
        results = ", ".join(Place("y", function.gives).plain_leaves())
        head = by_form(
            f"y = __device__ {function.name}({parameters})",
            f"[{results}] = __device__ plain_{function.name}({plain})",
        )
        return line("function {}\npath = 0; n = 2; r = 1\n{}{}end", head, *body)
