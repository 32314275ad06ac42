"""Kernel bodies on 8- and 16-bit pixels, whose values lie on both sides of what narrow lanes hold."""

from .tree import joined, line, node

LITERALS = "0 1 2 3 7 16 127 128 129 255 256 257 (-1) (-3) (-128) (-129) 32767 32768 65535 (-32768)".split()
FORMS = [
    *["({} + {})", "({} - {})", "min({}, {})", "max({}, {})"] * 3,
    *["({} * {})", "({} * 3)", "({} * 128)", "({} * 257)", "(-{})", "abs({})", "abs({} - {})", "not({})"],
    *["and({}, {})", "or({}, {})", "xor({}, {})", "shr({}, 2)", "shr({}, 9)", "shr({}, and({}, 7))"],
    *[
        "shl({}, and({}, 3))",
        "int({} / 3)",
        "int({} / 16)",
        "int(floor({} / 5))",
        "mod({}, 7)",
        "mod({}, 300)",
    ],
    *["({} < {} ? {} : {})", "({} == {} ? {} : {})", "(0 + ({} >= {}))", "(0 + uint8({}))", "(0 + int8({}))"],
]


class NarrowBody:
    def __init__(self, random, inputs, rank):
        self.random, self.inputs, self.rank = random, inputs, rank
        self.names = []

    def tap(self, step=None):
        shifts = [str(self.random.randint(-1, 1)) for _ in range(self.rank - 1)]
        shifts.append(step or str(self.random.randint(-2, 2)))
        if step and self.random.random() < 0.3:
            shifts.reverse()
        return node("int", f"{self.random.choice(self.inputs).name}[pos + [{','.join(shifts)}]]")

    def value(self, depth):
        if depth > 0 and self.random.random() < 0.85:
            form = self.random.choice(FORMS)
            return node("int", form, *[self.value(depth - 1) for _ in range(form.count("{}"))])
        if self.random.random() < 0.65:
            return self.tap()
        return node("int", self.random.choice(LITERALS + self.names * 10))

    def definition(self):
        name = f"v{len(self.names)}"
        start = line("{} = {}", name, self.value(self.random.randint(0, 2)))
        update = self.random.choice(["{0} += {1}", "{0} -= {1}", "{0} ^^= {1}", "{0} __= {1}", "{0} ~= {1}"])
        span = self.random.choice(["-1..1", "-4..4", "-n..n", "1..n", "-7..7", "-40..33"])
        step = self.random.choice(["d", "d", "-d"])
        change = self.random.choice(
            [
                line(""),
                line("for d = {}; {}; end", span, node("", update, name, self.tap(step))),
                line("if {} < {}; {}; end", self.tap(), self.value(0), node("", update, name, self.value(1))),
            ]
        )
        self.names.append(name)
        return joined("", "", [start, change])

    def body(self):
        parts = [self.definition() for _ in range(self.random.randint(1, 2))]
        store = self.random.choice(["y0[pos] = {}", "y0[pos] = {}", "y0[pos] = {} / 4", "y0[pos] = {} / 9"])
        result = node("int", self.random.choice(FORMS[:4]), self.names[-1], self.value(1))
        return joined("", "", [*parts, line(store, result)])
