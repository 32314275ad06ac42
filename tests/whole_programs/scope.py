"""The variables of a program that is being written, and the expansion of forms into trees.

Arithmetic is exact because every value that a form may read is a small multiple of a half. What may have
grown is marked `large` and read through `mod`; what may have been rounded is only printed.
"""

from contextlib import contextmanager
from dataclasses import dataclass
from string import Formatter

from ..differential.tree import Node, joined

MODES = ["safe", "mirror", "symmetric", "circular", "clamped"]
SIGNED = ["int", "int8", "int16", "int64"]
WRAPPING = ["uint32", "uint64"]
INTEGERS = [*SIGNED, "uint8", "uint16", *WRAPPING]
REALS = [*INTEGERS, "scalar", "double"]


@dataclass(frozen=True)
class Array:
    name: str
    shape: tuple
    large: bool = False
    wraps: bool = False  # A negative number beside it would become huge.
    has_mode: bool = False

    def tamed(self):
        """The form in which its elements enter arithmetic."""
        return "int(mod({}, 19))" if self.wraps else "mod({}, 19)" if self.large else "{}"


@dataclass(frozen=True)
class Shown:
    name: str
    is_array: bool  # With an element, so that it can be written through.
    is_rounded: bool
    may_be_unset: bool


class Scope:
    """Names end in `$`, which stands for what tells the programs of a batch apart."""

    def __init__(self, random, theme):
        self.random, self.theme = random, theme
        self.pick = random.choice
        self.matrix = self.pick(theme.shapes)
        self.vector = (self.matrix[0] * self.matrix[1],)
        self.cube = (*self.matrix, 3)
        self.statements, self.arrays, self.shown = [], [], []
        self.numbers = []  # Expressions that read a variable.
        self.names = 0
        self.is_uncertain = False

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, letter):
        self.names += 1
        return f"{letter}{self.names}$"

    def emit(self, text):
        """Puts a definition before the outermost statement that is being written."""
        self.statements.append(text if isinstance(text, Node) else Node("statement", "{}\n", (text,)))

    @contextmanager
    def uncertain(self):
        """Around statements that may not run."""
        before, self.is_uncertain = self.is_uncertain, True
        yield
        self.is_uncertain = before

    def show(self, name, is_array=False, is_rounded=False, may_be_unset=False):
        self.shown.append(Shown(name, is_array and not may_be_unset, is_rounded, may_be_unset))
        return name

    def declare(self, letter, start, is_array=False, is_rounded=False):
        """A variable that is printed, but that no other form uses."""
        name = self.name(letter)
        self.emit(f"{name} = {start}")
        return self.show(name, is_array, is_rounded)

    def result(self, is_array=False, is_rounded=False):
        """The name for what the statement that is being written assigns."""
        return self.show(self.name("r"), is_array, is_rounded, self.is_uncertain)

    def array_result(self, shape, **traits):
        name = self.result(is_array=True)
        if not self.is_uncertain:
            self.arrays.append(Array(name, shape, **traits))
        return name

    def data(self, shape, type="scalar"):
        text = f"data({list(shape)}, {self.random.randint(1, 22)})"
        if type == "cscalar":
            return f"{text} * (1 - 2i)"
        return text if type == "scalar" else f"{type}({text})"

    def new_array(self, shape):
        type = self.pick(self.theme.types)
        start = self.data(shape, type)
        if len(shape) == 1 and self.chance(0.08):  # One that widens when a fraction is stored.
            type, start = "int", f"mod(0..{shape[0] - 1}, 11)"
        array = Array(self.declare("a", start, is_array=True), shape, wraps=type in WRAPPING)
        self.arrays.append(array)
        return array

    def array(self, shape, fresh=0.2):
        known = [array for array in self.arrays if array.shape == shape]
        return self.pick(known) if known and not self.chance(fresh) else self.new_array(shape)

    def small_array(self, shape):
        """The name of one whose elements need no taming."""
        array = self.array(shape)
        return array.name if array.tamed() == "{}" else self.declare("a", self.data(shape), is_array=True)

    def with_mode(self, array):
        if array.has_mode:
            return array
        name = self.show(self.name("m"), is_array=True)
        self.emit(f"{name} : '{self.pick(MODES)} = {array.name}")
        self.arrays.append(Array(name, array.shape, array.large, array.wraps, has_mode=True))
        return self.arrays[-1]

    def number(self):
        if self.chance(0.1):
            self.numbers.append(self.declare("n", self.pick(["2", "-3", "1.5", "uint8(4)", "int64(2)"])))
        if self.numbers and self.chance(0.5):
            return self.pick(self.numbers)
        return self.pick(["1", "2", "3", "5", "0.5", "2.5", "(-2)", "4.0"])


class Writer:
    """Expands forms. `{name}` is the given part of that name, or else a new result of that method."""

    def __init__(self, scope):
        self.scope = scope
        self.pick, self.chance, self.number = scope.pick, scope.chance, scope.number

    def expand(self, kind, form, **parts):
        template, children = "", []
        for text, name, _, _ in Formatter().parse(form):
            template += text
            if name:
                template += "{}"
                children.append(parts[name] if name in parts else getattr(self, name)())
        return Node(kind, template, tuple(children))

    def line(self, form, **parts):
        return self.expand("statement", form + "\n", **parts)

    def modulus(self):
        return self.pick([7, 13, 16, 17])

    def compare(self):
        return self.pick([">", ">", ">=", "<", "<=", "==", "!="])

    def mode(self):
        return self.pick(MODES)


def block(statements):
    return joined("", "", statements)
