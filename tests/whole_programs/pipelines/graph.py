"""The arrays of a pipeline that is being written, and its statements."""

import math
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...differential.tree import line
from ..scope import MODES, block
from .terms import Term, summed

RANKS = {1: "vec", 2: "mat", 3: "cube"}
TYPES = ["uint8", "int16", "int", "double", "cscalar"]
MOST_ELEMENTS = 13_000


@dataclass(eq=False)
class Image:
    term: Term  # Its name, and what its elements may be.
    shapes: tuple  # One for each call of the pipeline.
    type: str = ""  # Of its elements, where known.
    is_read: bool = False

    def __str__(self):
        return self.term.text

    @property
    def rank(self):
        return len(self.shapes[0])

    def extent(self, d, name=None):
        return f"numel({name or self})" if self.rank == 1 else f"size({name or self}, {d})"

    def extents(self):
        return [self.extent(d) for d in range(self.rank)]

    def size(self):
        return f"numel({self})" if self.rank == 1 else f"size({self})"

    def shortest(self, dimensions):
        return min(shape[d] for shape in self.shapes for d in dimensions)

    def count(self):
        return max(map(math.prod, self.shapes))

    def resized(self, change):
        """The shapes in which `change(d, n)` replaces each extent."""
        return tuple(tuple(change(d, n) for d, n in enumerate(shape)) for shape in self.shapes)

    def read(self, text=None, **limits):
        self.is_read = True
        return replace(self.term, text=text or self.term.text).tamed(**limits)

    def add(self, term, times=1):
        """Notes that elements may have grown by a term, and then been rounded."""
        grown = summed("", self.term, term.within("", times), Term("", 1))
        self.term = replace(grown, text=self.term.text)


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def shifted(text, offset):
    return f"{text}{offset:+}" if offset else text


class Graph:
    """Names end in `$`, which stands for what tells the programs of a batch apart."""

    def __init__(self, random, is_volume):
        self.random, self.pick, self.is_volume = random, random.choice, is_volume
        self.images, self.kernels, self.statements, self.results = [], [], [], []
        self.names = 0
        self.shift = "shift$"  # An int in -2..2 that is known only at run time.
        # Most programs leave most oddities out, or few would have anything to fuse.
        self.oddity = self.pick([0, 0.1, 0.1, 0.3])
        self.types = ["scalar"] * 3 + random.sample(TYPES, self.pick([0, 0, 1, 2, 3]))
        self.modes = random.sample(MODES, self.pick([1, 2, 5]))
        self.loop_share = self.pick([0, 0, 0.3, 0.3, 1])

    def chance(self, probability):
        return self.random.random() < probability

    def is_odd(self):
        return self.chance(self.oddity)

    def name(self, letter):
        self.names += 1
        return f"{letter}{self.names}$"

    def emit(self, text):
        self.statements.append(line("{}", text))

    @contextmanager
    def nested(self, head, tail="end"):
        """Around the statements of a block. Its arrays are not used after it."""
        outer, images, self.statements = self.statements, list(self.images), []
        yield
        outer.append(line("{}\n{}{}", head, block(self.statements), tail))
        self.statements, self.images = outer, images

    def spatial(self, image):
        """The dimensions that are not channels."""
        return range(image.rank if self.is_volume else min(image.rank, 2))

    def source(self):
        return self.images[-1] if self.chance(0.75) else self.pick(self.images)

    def continue_from(self, image):
        self.images.remove(image)
        self.images.append(image)

    def beside(self, image, most=2):
        """Up to so many arrays of the same size."""
        alike = [other for other in self.images if other.shapes == image.shapes and other is not image]
        return self.random.sample(alike, min(len(alike), self.random.randint(0, most)))

    def assign(self, term, shapes, type=""):
        name = self.name("t")
        self.emit(f"{name} = {term}")
        self.images.append(Image(replace(term, text=name), shapes, type))
        return self.images[-1]

    def allocate(self, size, shapes, is_filled, type=None):
        """An array for a stage to write. Unless that fills it, it starts with values."""
        type = type or self.pick(self.types)
        if type == "scalar":
            maker = self.pick(["uninit"] * 4 * is_filled + ["zeros", "zeros", "ones"])
        else:
            maker = f"{RANKS[len(shapes[0])]}[{type}]"
        return self.assign(Term(f"{maker}({size})", 1, 0, type == "cscalar"), shapes, type)

    def with_mode(self, image, mode):
        name = self.name("m")
        self.emit(f"{name} : '{mode} = {image}")
        return name
