"""Random expressions whose value is the same to the last bit on every device.

Devices may fuse a product with a sum, and may reorder sums. So products that feed a sum, and all that is
summed in any order, are of the kind "small": multiples of 1/4 up to 16, on which both are exact.
"""

from .tree import joined, node

INTEGERS = ["int", "int64", "uint32", "uint64"]
REALS = ["scalar", "double"]

LITERALS = {
    "int": "0 1 2 3 1 2 (-1) (-2) 5 7 16 31 32 (-9) 255 1000 65536 2147483647 (-2147483647-1)".split(),
    "small": "0.0 1.0 2.0 0.5 0.25 (-1.0) 3.0 (-1.5) 8.0".split(),
    "scalar": "0.1 1e9 (-3e9) 2.5 (-0.5) 254.5 16777216.0 inf nan 7.0 0.0".split(),
}

# A template and the kinds of its operands. "=" is the kind of the whole, "#" is any kind of number.
ARITHMETIC = [
    ("({} + {})", "= ="),
    ("({} + {})", "= ="),
    ("({} - {})", "= ="),
    ("(-{})", "="),
    ("abs({})", "="),
    ("min({}, {})", "= ="),
    ("max({}, {})", "= ="),
    ("mod({}, {})", "= ="),
    ("clamp({}, {}, {})", "= = ="),
    ("({} ? {} : {})", "condition = ="),
]
INTEGER_FORMS = [
    *ARITHMETIC,
    ("({} * {})", "= ="),
    ("({} * 3)", "="),
    ("mod({}, 7)", "="),
    ("and({}, {})", "= ="),
    ("or({}, {})", "= ="),
    ("xor({}, {})", "= ="),
    ("not({})", "="),
    ("shl({}, {})", "= int"),
    ("shr({}, {})", "= int"),
]
REAL_FORMS = [
    *ARITHMETIC,
    ("({} + {} * {})", "= small small"),
    ("abs({} * {})", "= ="),
    ("({} / ({} + 0.0))", "= ="),  # min(0, -0) may have either sign, which adding 0 hides.
    ("({} / 3)", "="),
    ("sqrt({})", "="),
    ("floor({})", "="),
    ("ceil({})", "="),
    ("round({})", "="),
    ("frac({})", "="),
    ("sign({})", "="),
    ("saturate({})", "="),
    ("periodize({}, 5)", "="),
]
FORMS = {
    "int": [
        *INTEGER_FORMS,
        *[("{}", "bounded")] * 4,
        ("int({})", "#"),
        ("int({} / 2)", "="),
        ("argmin({})", "vector"),
        ("int(floor({} / 3))", "="),
        ("(0 + {})", "condition"),
        ("(0 + uint8({}))", "#"),
        ("(0 + int16({}))", "#"),
        ("sign({})", "="),
        ("periodize({}, 6)", "="),
        ("mirror_ext({}, 4)", "="),
        ("halve_until({}, {})", "= ="),
    ],
    # An int whose few values the compiler can work out, so that it simplifies at the edges of their range.
    "bounded": [
        *ARITHMETIC,
        *[("mod({}, {})", "= =")] * 3,
        ("({} * {})", "= ="),
        ("or({}, {})", "= ="),
        ("shr({}, 1)", "="),
        ("int({} / 2)", "="),
        ("int({} / {})", "= ="),
        ("int(floor({} / 3.0))", "="),
        ("int(ceil({} / 4))", "="),
        ("(0 + uint8({} / 6))", "="),
        ("int(max(-(1.0 * {}), mod({}, 3.0)))", "= ="),
    ],
    "small": [
        ("(0.25 * mod({}, 64))", "int"),
        ("(-{})", "="),
        ("min({}, {})", "= ="),
        ("floor({})", "="),
        ("({} ? {} : {})", "condition = ="),
    ],
    "scalar": [
        *REAL_FORMS,
        ("{}", "small"),
        ("({} * {})", "small small"),
        ("({}^2)", "small"),
        ("(0.0 + {}^2)", "small"),
        ("((1.0 * mod({}, 4))^7)", "int"),
        ("((2.0 * sign({}))^-3)", "int"),
        ("scalar({})", "#"),
        ("({} + {})", "= int"),
        ("({} / {})", "int int"),
        ("lerp({}, {}, {})", "small small small"),
        ("imag(complex({}, {}) * complex({}, 2))", "small small small"),
        ("sum({})", "vector"),
        ("max({})", "vector"),
        ("dotprod({}, {})", "vector vector"),
    ],
    "double": [*REAL_FORMS, ("double({})", "#")],
    "condition": [
        *[(f"({{}} {sign} {{}})", kinds) for sign in "< <= == != >".split() for kinds in ("int int", "# #")],
        ("({} < {})", "small small"),
        *[(f"({{}} {sign} {{}})", "bounded bounded") for sign in "< <= ==".split()],
        ("(mod({}, 3) == 0)", "int"),
        ("({} && {})", "= ="),
        ("({} || {})", "= ="),
        ("(!{})", "="),
        ("isnan({})", "scalar"),
    ],
    "vector": [("(-{})", "="), ("max({}, {})", "= ="), ("min({}, {})", "= small"), ("abs({})", "=")],
    # A vector of any scalars.
    "colour": [
        ("({} + {} * {})", "= vector small"),
        ("({} .* {})", "vector vector"),
        ("({} - {})", "= ="),
        ("({} + {})", "= scalar"),
        ("({} / 3)", "="),
        ("({} ? {} : {})", "condition = ="),
    ],
    # The same for all positions of a block.
    "uniform": [("({} + {})", "= ="), ("mod({} * 5, 3)", "="), ("({} - 1)", "=")],
} | {kind: [*INTEGER_FORMS, (kind + "({})", "#")] for kind in INTEGERS[1:]}


class Expressions:
    def __init__(self, random, grid, channels):
        self.random = random
        self.grid = grid
        self.channels = channels
        self.position = ["pos"] if len(grid) == 1 else [f"pos[{d}]" for d in range(len(grid))]
        self.inputs = []
        self.names = []  # The (kind, text) of each variable in scope.
        self.offsets = []  # Those that are ints near 0.

    def chance(self, probability):
        return self.random.random() < probability

    def number_kind(self):
        return self.random.choices(INTEGERS + REALS + ["small"], [12, 2, 2, 1, 10, 2, 4])[0]

    def expression(self, kind, depth=2):
        if kind != "condition" and (depth <= 0 or self.chance(0.25)):
            return self.leaf(kind, depth)
        if kind == "condition" and self.chance(0.2):
            return self.edge_guard()
        forms = FORMS[kind] if depth > 0 else [form for form in FORMS[kind] if "=" not in form[1]]
        template, operands = self.random.choice(forms)
        kinds = [{"=": kind, "#": self.number_kind()}.get(operand, operand) for operand in operands.split()]
        return node(kind, template, *[self.expression(operand, depth - 1) for operand in kinds])

    def edge_guard(self):
        d = self.random.randrange(len(self.grid))
        edge = self.random.choice(
            ["0", "2", f"size(y0, {d + (len(self.grid) == 1)}) - 1", f"{self.grid[d] - 2}"]
        )
        sign = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return node("condition", f"({self.position[d]} + {self.offset()} {sign} {edge})")

    def leaf(self, kind, depth):
        if kind in ("vector", "colour"):
            return self.vector(depth)
        if kind == "bounded":
            form = self.random.choice(["and({}, 3)", "mod({}, 3)", "clamp({}, -1, 2)", "1", "2", "3", "(-2)"])
            return node(kind, form, *[self.leaf("int", depth - 1)] * ("{}" in form))
        usable = ["small", kind] if kind == "scalar" else [kind]
        arrays = [array for array in self.inputs if array.kind in usable]
        names = [text for name_kind, text in self.names if name_kind in usable]
        if arrays and depth > -2 and self.chance(0.45):
            return self.element(self.random.choice(arrays), depth)
        if kind == "int" and self.chance(0.3):
            return node(kind, self.random.choice(self.position))
        if names and self.chance(0.75):
            return node(kind, self.random.choice(names[-6:]))
        if kind == "uniform":
            return node(kind, str(self.random.randrange(4)))
        if kind in LITERALS:
            return node(kind, self.random.choice(LITERALS[kind]))
        return node(kind, kind + "({})", self.leaf("scalar" if kind == "double" else "int", depth))

    def vector(self, depth):
        names = [text for kind, text in self.names if kind == "vector"]
        if names and self.chance(0.3):
            return node("vector", "(1 * {})", self.random.choice(names))
        if self.chance(0.3):
            return node("vector", "[" + ", ".join(self.random.sample(LITERALS["small"], self.channels)) + "]")
        images = [array for array in self.inputs if array.data == "small" and self.is_image(array)]
        if images and depth > -2 and self.chance(0.8):
            image = self.random.choice(images)
            pixel = [self.index(image, d, depth) for d in range(len(self.grid))]
            return node("vector", image.name + "[{},{}]", joined("", ",", pixel), f"0..{self.channels - 1}")
        return node(
            "vector", "[{}]", joined("", ", ", [self.leaf("small", depth - 1) for _ in range(self.channels)])
        )

    def is_image(self, array):
        return array.shape[len(self.grid) :] == [self.channels]

    def offset(self):
        if self.offsets and self.chance(0.6):
            return self.random.choice(self.offsets)
        return self.random.choice(["1", "(-1)", "2", "(-2)", "0", "(-5)", "19"])

    def index(self, array, dimension, depth):
        own = self.position[min(dimension, len(self.grid) - 1)]
        forms = [own, f"{own} + {self.offset()}", f"{own} - {self.offset()}", self.offset()]
        forms += [f"{array.shape[dimension] - 1} - {own}", f"2 * {own} + {self.offset()}", f"shr({own}, 1)"]
        forms += [self.random.choice(self.position), f"{own} + 2147483640", f"{own} * 0.75", None]
        weights = (
            [8, 10, 3, 2, 1, 1, 1, 1, 0.2, 0.3, 2]
            if dimension < len(self.grid)
            else [0, 0, 0, 9] + [0] * 6 + [1]
        )
        form = self.random.choices(forms, weights)[0]
        index = node("int", form) if form else self.expression("int", depth - 1)
        if array.mode == "unchecked" or (array.mode == "checked" and self.chance(0.95)):
            return node("", "clamp({}, 0, {})", index, array.shape[dimension] - 1)
        return index

    def element(self, array, depth=1):
        rank = len(array.shape)
        if rank == len(self.grid) and array.mode not in ("checked", "unchecked") and self.chance(0.3):
            shift = "[" + ",".join(self.offset() for _ in self.grid) + "]" if rank > 1 else self.offset()
            return node(array.kind, array.name + self.random.choice(["[pos]", f"[pos + {shift}]"]))
        return node(
            array.kind,
            array.name + "[{}]",
            joined("", ", ", [self.index(array, d, depth) for d in range(rank)]),
        )
