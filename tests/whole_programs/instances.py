"""Statements on instances and objects, which a compiled loop must share as the interpreter does."""

from contextlib import contextmanager
from dataclasses import dataclass

from ..differential.classes import Class, choose_classes, definition
from .scope import INTEGERS, MODES, Array, Writer, block
from .steps import PLAIN_STARTS, Steps

EITHER = "function y = either$[T](c, a : T, b : T); y = b; if c; y = a; end; end\n"
STACK = [
    "if {q}.n < 40; {q}.items[{q}.n] = {bounded}; {q}.n += 1; end",
    "if {condition} && {q}.n > 0; {q}.n -= 1; {target} = {q}.items[{q}.n]; end",
    "push$({q}, {bounded})",
    "if {condition}; push$({q}, {bounded}); else; {target} = pop$({q}); end",
    "push$({q}, {bounded}); push$({q}, {counter})\n{target} = mod(pop$({q}) - {q}.n, 17)",
]
HEAP = """function [] = push$(self, v)
if self.n >= numel(self.items); return; end
at = self.n; self.n += 1
while at > 0 && self.items[shr(at - 1, 1)] > v
self.items[at] = self.items[shr(at - 1, 1)]; at = shr(at - 1, 1)
end
self.items[at] = v
end
function y = pop$(self)
y = -1
if self.n == 0; return; end
y = mod(self.items[0], 17); self.n -= 1; self.items[0] = self.items[self.n]
end
"""


@dataclass(frozen=True)
class Place:
    text: str
    of_class: Class
    can_be_assigned: bool = True

    def parts(self):
        inner = [member for member in self.of_class.members() if member.field.of_class]
        return [self, *(Place(self.text + m.path, m.field.of_class, m.is_writable) for m in inner)]


class World:
    """The classes of a program, and its instances."""

    def __init__(self, scope):
        self.scope, self.classes = scope, choose_classes(scope.random, 3)
        self.definitions = [of_class.definition() for of_class in self.classes] + [EITHER]
        self.places, self.tables = [], []
        self.named = []  # Each place that is left at the end, if a loop has set it.
        self.objects = []  # Their names, and those of second names for them.
        self.constructors = set()

    def define(self, text):
        if text not in self.definitions:
            self.definitions.append(text)

    def instance(self):
        """A new variable or field, which may share with an earlier one."""
        scope, name = self.scope, self.scope.name("c")
        writer = InFunction(self, self.places, "3", depth=0)
        place = Place(name, scope.pick(self.classes))
        if scope.chance(0.08):
            scope.emit(f"{name} = object()")
            place = Place(f"{name}.item", place.of_class)
        scope.emit(writer.line(f"{place.text} = {writer.instance(place.of_class)}"))
        self.places.append(place)
        self.named.append(place)
        return place

    def table(self, shape):
        scope = self.scope
        known = [table for table in self.tables if table[0].shape == shape]
        if known and scope.chance(0.7):
            array, of_class = scope.pick(known)
            if array.has_mode or scope.chance(0.8):
                return array, of_class
            start = array.name
        else:
            of_class = scope.pick(self.classes)
            start = f"{of_class.array_type(len(shape))}({', '.join(map(str, shape))})"
        array = Array(scope.name("p"), shape, has_mode=scope.chance(0.3))
        mode = f" : '{scope.pick(MODES)}" * array.has_mode
        scope.emit(f"{array.name}{mode} = {start}")
        for leaf in of_class.leaves():
            if leaf.is_writable and scope.chance(0.7):
                sizes = (*shape, 3) if leaf.field.length else shape
                scope.emit(f"{array.name}{leaf.path} = {scope.data(sizes, leaf.field.element)}")
        self.tables.append((array, of_class))
        return self.tables[-1]

    def object(self):
        """A name for one that takes new fields."""
        scope = self.scope
        if self.objects and scope.chance(0.6):
            return scope.pick(self.objects)
        self.define("type bag$ : dynamic class\nlabel : string\nend\n")
        self.objects.append(scope.declare("o", scope.pick(["object()"] * 3 + ['bag$("b")'])))
        return self.objects[-1]

    def ending(self):
        """Prints all. Then writes through each name, to show which are one instance."""
        for array, of_class in self.tables:
            yield from (f'print "{array.name}", {array.name}{leaf.path}' for leaf in of_class.leaves())
        share = self.scope.pick([1, 1, 0.7, 0.4])
        named = [place for place in self.named if self.scope.chance(share)]
        prints = [f'try; print "{p.text}", {p.text}; catch; print "{p.text} unset"; end' for p in named]
        yield from prints
        for number, place in enumerate(named, 60):
            for leaf in place.of_class.leaves():
                if leaf.is_writable:
                    item = "[1]" * bool(leaf.field.length)
                    yield f"try; {place.text}{leaf.path}{item} = {number}; catch; end"
        yield from prints


class OnInstances:
    """For a Writer that has `world`, `places`, `calls_left`, `bounded` and `condition`. Texts are forms."""

    def any_place(self):
        return self.pick(self.places)

    def local_name(self, of_class):
        return self.scope.name("t")

    def item(self, field):
        return f"[{self.pick(['0', '1', '2', 'mod({counter}, 3)'])}]" * bool(field.length)

    def field(self):
        place = self.any_place()
        leaf = self.pick(place.of_class.leaves())
        text = place.text + leaf.path + self.item(leaf.field)
        forms = {"cscalar": "mod(real({}), 19)", "scalar": "mod({}, 19)"}
        return self.expand("small", forms.get(leaf.field.element, "int(mod({}, 19))").format(text))

    def number_for(self, field):
        if field.element == "cscalar":
            return "complex({bounded}, 1)"
        return "int({bounded})" if field.element in INTEGERS else "{bounded}"

    def value_for(self, field):
        if field.of_class:
            return self.instance(field.of_class)
        number = self.number_for(field)
        return self.pick([f"[{number}, 2, {number}]", f"[1, 2, 3] * {number}"]) if field.length else number

    def constructed(self, of_class):
        values = {field.name: self.value_for(field) for field in of_class.fields if self.chance(0.6)}
        return of_class.call(self.scope.random, values)

    def held(self, of_class):
        for _ in range(4 * bool(self.places)):
            if found := [part for part in self.any_place().parts() if part.of_class == of_class]:
                return self.pick(found).text
        return self.constructed(of_class)

    def instance(self, of_class):
        made, held = (lambda: self.constructed(of_class)), (lambda: self.held(of_class))
        either = lambda: self.pick([made, held])()  # noqa: E731
        ways = [made] * 8 + [held] * 6 + [lambda: f"copy({held()})"] * 2
        ways += [lambda: f"({{condition}} ? {either()} : {either()})"]
        ways += [lambda: self.pick([f"either$({{condition}}, {either()}, {either()})", f"same({held()})"])]
        ways += [lambda: self.call(of_class)] * 3 * bool(self.calls_left and self.places)
        ways += [lambda: self.own_constructor(of_class)] * 2 * of_class.has_constructor
        return self.pick(ways)()

    def own_constructor(self, of_class):
        if of_class not in self.world.constructors:
            self.world.constructors.add(of_class)
            writer = InFunction(self.world, [], "k", depth=0)
            head = f"function y = {of_class.name}(k, unused)\ny = {of_class.name}()\n"
            writer.places.append(Place("y", of_class, can_be_assigned=False))
            self.world.define(writer.line(head + "{change}end", change=writer.field_store(otherwise="")))
        return f"{of_class.name}({self.pick(['{counter}, 0', 'unused := 0, k := {counter}'])})"

    def call(self, gives):
        """Of a new function of one or two instances, which gives an instance, "number" or nothing."""
        given = [self.pick(self.any_place().parts()) for _ in range(self.pick([1, 1, 2]))]
        own = [Place(name, place.of_class) for name, place in zip(["self", "second"], given, strict=False)]
        name, writer = self.scope.name("method"), InFunction(self.world, own, "k", self.calls_left - 1)
        parameters = [f"self : {given[0].of_class.name}", *["second"] * (len(given) - 1), "k = 2"]
        self.world.define(writer.function(name, parameters, gives))
        arguments = [place.text for place in given] + self.pick([[], ["{counter}"], ["k := {counter}"]])
        if self.chance(0.5):
            return f"{arguments[0]}.{name}({', '.join(arguments[1:])})"
        return f"{name}({', '.join(arguments)})"

    def field_store(self, otherwise=None):
        place = self.any_place()
        if not (leaves := [leaf for leaf in place.of_class.leaves() if leaf.is_writable]):
            return self.assignment() if otherwise is None else otherwise
        leaf = self.pick(leaves)
        item = self.item(leaf.field) * self.chance(0.6)
        value = self.number_for(leaf.field) if item else self.value_for(leaf.field)
        forms = ["@ = #", "@ += #", "@ += #", "@ = @ + #", "@ -= #"]
        forms += ["@ ^^= #", "@ = max(@, #)"] * (leaf.field.element != "cscalar")
        return self.line(self.pick(forms).replace("@", place.text + leaf.path + item).replace("#", value))

    def assignment(self):
        parts = [part for part in self.any_place().parts() if part.can_be_assigned]
        if not parts:
            return self.episode()
        # A loop that replaces an instance in a field of the host's is interpreted.
        place = parts[0] if self.chance(0.6) else self.pick(parts)
        return self.line(f"{place.text} = {self.instance(place.of_class)}")

    @contextmanager
    def also(self, place):
        """Makes it the likeliest place for a while."""
        before, self.places = self.places, self.places + [place] * (len(self.places) + 1)
        yield
        self.places = before

    def episode(self):
        """A new variable, and what becomes of it."""
        of_class = self.pick([*self.world.classes, *(place.of_class for place in self.places)])
        place = Place(self.local_name(of_class), of_class)
        steps = [self.line(f"{place.text} = {self.instance(of_class)}")]
        with self.also(place):
            steps += [self.instance_step() for _ in range(self.pick([1, 1, 2]))]
            steps.append(self.use())
        return self.expand("statement", "{steps}", steps=block(steps))

    def instance_step(self):
        kinds = [self.field_store] * 8 + [self.assignment, self.episode, self.instance_branch] * 2
        kinds += [lambda: self.line(self.call(None))] * 3 * bool(self.calls_left)
        return self.pick(kinds)()

    def instance_branch(self):
        form = "if {condition}\n{instance_step}" + self.pick(["end", "end", "else\n{instance_step}end"])
        return self.line(form)


class InFunction(OnInstances, Writer):
    """Reads only instances and one int."""

    def __init__(self, world, places, counter, depth):
        super().__init__(world.scope)
        self.world, self.places, self.calls_left = world, list(places), depth
        self.counter = lambda: counter

    def bounded(self):
        forms = ["mod({counter}, 7)", "2", "1.5"] + ["mod({field} + {counter}, 13)"] * 2 * bool(self.places)
        return self.expand("bounded", self.pick(forms))

    def condition(self):
        return self.expand("condition", "({bounded} {compare} 3)")

    def use(self):
        return self.field_store(otherwise="")

    def function(self, name, parameters, gives):
        result = lambda: "{bounded}" if gives == "number" else self.instance(gives)  # noqa: E731
        form = f"function {'y' if gives else '[]'} = {name}({', '.join(parameters)})\n"
        if self.chance(0.2):
            form += (f"y = {result()}\n" if gives else "") + "if {condition}; return; end\n"
        form += "{instance_step}" * self.pick([0, 0, 1] if gives else [1, 1, 2])
        return self.line(form + (f"y = {result()}\n" if gives else "") + "end")


class InstanceSteps(OnInstances, Steps):
    def __init__(self, world, scope, **traits):
        super().__init__(scope, **traits)
        self.world, self.calls_left = world, 2
        known = lambda: self.pick(world.places) if world.places and self.chance(0.5) else None  # noqa: E731
        self.places = [known() or world.instance() for _ in range(self.pick([1, 2, 2]))]
        self.has_tables = self.chance(0.35)

    def step(self):
        kinds = [self.instance_step] * 8 + [self.episode] * 4 + [super().step] * 3
        kinds += [self.use, self.sum, self.extreme, self.search, self.running_index, self.scan, self.stack]
        kinds += [self.closure_step, self.vector_copy, self.exchange, self.changed_type, self.holder]
        kinds += [self.failure, self.fraction] * 4 * self.may_fail + [self.jump] * 3 * self.is_wild
        return self.pick(kinds + [self.link] * self.chance(0.3))()

    def any_place(self):
        if self.has_tables and self.chance(0.5):
            array, of_class = self.world.table(self.shape())
            return Place(self.place(array, is_written=self.chance(0.7)), of_class)
        return self.pick(self.places)

    def local_name(self, of_class):
        self.world.named.append(Place(self.scope.name("t"), of_class))
        return self.world.named[-1].text

    def leaf(self):
        return self.field() if self.chance(0.2) else super().leaf()

    def value(self):
        return super().value() if self.chance(0.4) else self.leaf()

    def carried(self, starts, is_read=True):
        """Gives the other steps a field in place of a variable."""
        name = self.scope.name("s")
        if self.chance(0.3):
            self.world.define(definition(f"box{name}", True, {name: "??"}))
            owner = self.scope.declare("o", f"box{name}()")
        else:
            owner = self.world.object()
        self.scope.emit(f"{owner}.{name} = {self.pick(starts)}")
        if is_read:
            second = self.scope.declare("o", owner) if self.chance(0.3) else owner
            self.running.append(f"int(mod({second}.{name}, 13))")
        return f"{owner}.{name}"

    def use(self):
        place = self.pick(self.any_place().parts())
        forms = ["{field}", "{field}", "mod({field} - {field}, 17)", None, None]
        forms += ["=="] * (not place.of_class.can_change or self.chance(0.2))
        form = self.pick(forms) or self.call("number")
        if form == "==":
            form = f"({place.text} {self.pick(['==', '!='])} {self.held(place.of_class)})"
        return self.line("{target} = " + form)

    def changed_type(self):
        """Through either of two names, or in a function."""
        s = self.carried(PLAIN_STARTS)
        owner, _, name = s.partition(".")
        second, add = (
            self.scope.declare("o", self.pick([owner, owner, f"copy({owner})"])),
            self.scope.name("f"),
        )
        self.world.define(f"function y = {add}(o, v); o.{name} += v; y = o; end\n")
        forms = ["if {condition}; {s} += 0.5; end", f"{add}({owner}, {{bounded}})", "{s} += {bounded}"]
        forms += [f"{add}({second}, 1).{name} -= {{bounded}}", f"{second}.{name} += {{counter}}"]
        forms += [f"{{t}} = {{condition}} ? {owner} : {second}\n{{t}}.{name} += 1", "{target} = by_type({s})"]
        return self.line(f"{self.pick(forms)}\n{self.pick(forms)}", s=s, t=self.scope.name("t"))

    def closure_step(self):
        """A function that captures instances, made before the loop or in it."""
        name, is_inside = self.scope.name("f"), self.chance(0.4)
        visible = [place for place in self.places if is_inside or place in self.world.places]
        writer = InFunction(self.world, [Place(p.text, p.of_class, False) for p in visible], "k", depth=1)
        if is_inside or self.chance(0.3):
            text = writer.line(f"{name} = k -> {{bounded}} + {{field}}")
        else:
            text = writer.function(name, ["k"], "number")
        if not is_inside:
            self.scope.emit(text)
        form = f"{{text}}{{instance_step}}{{target}} = mod({name}({{counter}}), 17)"
        return self.line(form, text=text if is_inside else "")

    def vector_copy(self):
        place = self.any_place()
        if not (leaves := [leaf for leaf in place.of_class.leaves() if leaf.field.length]):
            return self.use()
        leaf = self.pick(leaves)
        forms = ["{t} = @\n{t}[1] = 9"] + [
            "{t} = @\n@[1] += 1",
            "{t} = @ + 1\n@ = {t}\n{t}[1] = 9",
        ] * leaf.is_writable
        form = self.pick(forms) + "\n{target} = mod(real({t}[1]), 7) + mod(real(@[1]), 5)"
        return self.line(form.replace("@", place.text + leaf.path), t=self.local())

    def exchange(self):
        a, b = (self.pick(self.any_place().parts()) for _ in range(2))
        if a.of_class != b.of_class or not (a.can_be_assigned and b.can_be_assigned):
            return self.assignment()
        t = self.local_name(a.of_class)
        return self.line(f"{t} = {a.text}; {a.text} = {b.text}; {b.text} = {t}")

    def stack(self):
        self.world.define(definition("heap$", True, {"n": "int", "items": "vec"}) + HEAP)
        q = self.scope.declare("q", self.pick(["heap$(0, zeros(40))", "object()"]))
        self.scope.emit(f"{q}.n = {self.pick([0, 3])}; {q}.items = zeros(40)")
        names = [q, q, self.scope.declare("q", q)]
        return self.line("\n".join(self.pick(STACK).replace("{q}", self.pick(names)) for _ in range(2)))

    def link(self):
        self.world.define(definition("link$", True, {"value": "int", "next": "^link$"}))
        head = self.scope.declare("l", self.pick(["link$(1)", "link$(1, link$(2, link$(3)))"]))
        forms = [
            "if {h}.next != nullptr; {h}.next.value += {counter}; end",
            "{h}.value += {h}.next == nullptr",
        ]
        forms += ["{t} = {h}\nwhile {t} != nullptr; {t}.value += 1; {t} = {t}.next; end"]
        forms += ["{t} = link$({counter}, {h})\n{t}.next.value += 1", "{h}.next = link$({counter})"]
        forms += ["{h}.value += {h}.next.value"] * self.may_fail
        return self.line(self.pick(forms), h=head, t=self.scope.name("t"))

    def fraction(self):
        """Which a field of ints refuses."""
        place = self.any_place()
        leaves = [leaf for leaf in place.of_class.leaves() if leaf.is_writable and leaf.field.type == "int"]
        if not leaves:
            return self.failure()
        return self.line(f"{place.text}{self.pick(leaves).path} += ({{counter}} > 2) / 2")

    def holder(self):
        """An instance made in the loop shares its array, and whatever else it is given."""
        types = {"items": self.pick(["vec", "vec'circular"]), "anything": "??", "n": "int"}
        name = self.scope.name("view")
        self.world.define(definition(name, is_mutable := self.chance(0.6), types))
        a, b = (self.scope.declare("w", self.pick(["zeros(3)", "[0.5, 1, 2]"]), is_array=True) for _ in "ab")
        starts = ["{a}, 1", "{a}, {b}", "{condition} ? {a} : {b}, {counter}", "[1.0, 2, 3], {a}"]
        starts += ["{a} + 1, 0.5", "anything := {a}, items := {a}"]
        changes = ["{t}.items[1] += 1", "{a}[1] = {bounded}", "{t}.items += 1", "{u} = {t}.items; {u}[1] = 4"]
        changes += ["{u} = copy({t}); {u}.items[1] = 5", "{u} = {t}; {u}.items[1] = {counter}"]
        changes += ["{t}.items = {b}", "{t}.anything = {bounded}", "{t}.n += 1"] * is_mutable
        form = f"{{t}} = {name}({self.pick(starts)})\n{self.pick(changes)}\n{self.pick(changes)}\n"
        form += "{target} = mod({t}.items[1] + sum({t}.anything) + {t}.n, 17)"
        return self.line(form, t=self.local(), u=self.scope.name("t"), a=a, b=b)


def put_off(world, scope):
    """Work that may wait must still see the fields as they were."""
    given, captured = (scope.pick(world.places or [world.instance()]) for _ in range(2))
    (table, of_class), shape = world.table(scope.matrix), list(scope.matrix)
    places = [Place("c", given.of_class), captured, Place(f"{table.name}[pos]", of_class)]
    inside = InFunction(world, places, "pos[1]", depth=0)
    outside = InFunction(world, [given, captured, Place(f"{table.name}[1, 2]", of_class)], "3", depth=1)
    numbers = [table.name + leaf.path for leaf in of_class.leaves() if not leaf.field.length]
    launch = "{y} = zeros({shape})\nparallel_do({shape}, {y}, {c}, "
    launch += "__kernel__ (y, c, pos:ivec2) -> y[pos] = {first} + {second})"
    forms = [launch] * 2 + [f"{{y}} = mod(real({column}), 19) + {{field}}" for column in numbers[:1]]
    form, work = scope.pick(forms) + "\n{instance_step}", []
    parts = {"c": given.text, "shape": shape, "first": inside.field(), "second": inside.field()}
    for _ in range(2):
        work.append(outside.expand("statement", form, y=scope.result(is_array=True), **parts))
    return outside.expand("statement", "{work}", work=block(work))
