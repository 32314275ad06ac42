"""Statements on whole arrays: expressions, slices, masks, and second names."""

from dataclasses import replace

from ..differential.tree import node
from .elements import ARITHMETIC
from .scope import REALS, SIGNED, Writer
from .slices import named_range

FORMS = ARITHMETIC + [
    "({value} + {repeated})",
    "({value} + {repeated})",
    "({repeated} - {value})",
    "({value} .* int({repeated}))",
    "mod({rounding}((19999995 + int({value})) / 5000), 7)",
    "{table}[periodize(int({value}), 5)]",
    "({value} + bumped({whole}) + {value})",
]


class Arrays(Writer):
    """Expressions of one shape: that of `outer`, or of its interior."""

    def __init__(self, scope, may_slice=True):
        super().__init__(scope)
        self.outer = self.pick([scope.matrix] * 5 + [scope.vector] * 2 + [scope.cube])
        self.margin = 2 * (may_slice and self.chance(0.3))
        self.shape = tuple(n - self.margin * (d < 2) for d, n in enumerate(self.outer))
        self.depth = 0

    def part(self, array):
        if not self.margin and self.chance(0.8):
            return array.name
        ranges = []
        for whole, n in zip(self.outer, self.shape, strict=True):
            first = self.scope.random.randint(-2 * array.has_mode, whole - n + 2 * array.has_mode)
            last = first + n - 1
            forms = [f"{first}..{last}"] * 4 + [f"{last}..-1..{first}"] + [":"] * 3 * (n == whole)
            is_named = n > 4 and self.chance(0.15)
            ranges.append(named_range(self.scope, first, last) if is_named else self.pick(forms))
        return f"{array.name}[{', '.join(ranges)}]"

    def leaf(self):
        array = self.scope.array(self.outer)
        if self.chance(0.1):
            array = self.scope.with_mode(array)
        return node("small", array.tamed(), self.part(array))

    def value(self):
        if self.chance([0, 0.65, 1][min(self.depth, 2)]):
            return self.leaf()
        self.depth += 1
        value = self.expand("small", self.pick(FORMS).replace("} * int", "} .* int"))
        self.depth -= 1
        return value

    def bounded(self):
        return self.expand("bounded", "mod({value}, {modulus})")

    def condition(self):
        forms = ["({leaf} {compare} {number})"] * 3 + ["({leaf} {compare} {leaf})", "!{leaf}"]
        return self.expand(
            "mask", self.pick([*forms, "({leaf} > 0 && {leaf} < 9)", "({leaf} < 0 || {leaf} > 9)"])
        )

    def repeated(self):
        if len(self.shape) == 1 or self.chance(0.2):
            return self.number()
        if len(self.shape) == 2 and self.chance(0.3):
            return f"mod(0..{self.shape[1] - 1}, 9)"
        kept = self.scope.random.randrange(len(self.shape))
        shape = [n if d == kept else 1 for d, n in enumerate(self.shape)]
        return self.scope.declare("a", self.scope.data(shape), is_array=True)

    def table(self):
        return self.scope.declare("a", "[3, 1, 4.5, -1, 5]", is_array=True)

    def whole(self):
        return self.scope.array(self.outer).name

    def target(self):
        # A mode would let several positions write one element.
        return self.part(replace(self.scope.array(self.outer), has_mode=False))

    def rounding(self):
        return self.pick(["floor", "ceil", "int"])

    def signed(self):
        return self.pick([*SIGNED, "double"])

    def type(self):
        return self.pick(REALS)

    def update(self):
        return self.pick(["+=", "+=", "-=", "^^=", "__="])


def assignment(scope):
    arrays = Arrays(scope)
    if scope.chance(0.2):
        forms = ["{type}({value}) - {type}({leaf})", "{condition}", "{value} * (1 + 2i)", "{type}({value})"]
        return arrays.line("{r} = {x}", x=arrays.expand("", scope.pick(forms)), r=scope.result(is_array=True))
    is_large = scope.chance(0.6)
    value = arrays.value() if is_large else arrays.bounded()
    return arrays.line("{r} = {x}", x=value, r=scope.array_result(arrays.shape, large=is_large))


def update(scope):
    arrays = Arrays(scope)
    target = arrays.target()
    forms = ["{y} {update} {bounded}", "{y} {update} {leaf}", "{y} {update} {repeated}", "{y} *= -1"]
    if "[" in target:
        forms += ["{y} = {bounded}", "{y} = {leaf}", "{y} = {leaf}", "{y} = {number}"]
    return arrays.line(scope.pick(forms), y=target)


def masked(scope):
    arrays = Arrays(scope, may_slice=False)
    forms = [
        "{whole}[{condition}] = {number}",
        "{x}[{x} {compare} {number}] {update} {number}",
        "{m} = {condition}\n{whole}[{m}] = mod(2 * {x}[{m}], 17)",
        "{r} = sum({x}[{condition}])",
        "{r} = {x}[{condition}]",
        "{r} = find({condition})",
        "{m} = {condition}\n{whole}[{m}] {update} fliplr({x}[{m}])",
        "{m} = {condition}\n{whole}[{m}] = 1..sum({m})",
    ]
    form = scope.pick(forms)
    result = scope.result() if "{r}" in form else None
    return arrays.line(form, x=scope.small_array(arrays.outer), m=scope.name("t"), r=result)


def reduction(scope):
    arrays = Arrays(scope)
    exact = ["sum({bounded})", "sum({leaf})", "min({value})", "max({value})", "any({condition})"]
    exact += ["all({condition})", "sum({condition})", "prod({condition} ? -1 : 1)", "sum({type}({bounded}))"]
    rounded = ["mean({bounded})", "norm(mod({value}, 7)[:])", "mean({type}({bounded}))"]
    is_rounded = scope.chance(0.25)
    value = arrays.expand("", scope.pick(rounded if is_rounded else exact))
    result = scope.result(is_rounded=is_rounded)
    if not is_rounded and not scope.is_uncertain:
        scope.numbers.append(f"mod({result}, 13)")
    return arrays.line("{r} = {x}", r=result, x=value)


def failing(scope):
    """Fails after part of the right side is known, and so must leave the target alone."""
    arrays = Arrays(scope, may_slice=False)
    forms = ["{whole} += {table}[abs(int({leaf}))]", "{whole} += {bounded} + zeros(2, 2, 2)"]
    return arrays.line(scope.pick([*forms, "{whole}[[1, 0, 99999, 2], 0] = 7"]))


def second_name(scope):
    shape = scope.pick([scope.matrix] * 3 + [scope.vector])
    a, b = scope.array(shape), scope.array(shape)
    forms = ["{r} = {a}", "{r} = same({a})", "{r} = same_mat({a})", "{r} = copy({a})", "{r} = +{a}"]
    forms += ["{r} = {number} > 2 ? {a} : {b}", "{c} = `{a}, {b}'\n{r} = {c}[1]", "{r} = {a} * 1"]
    forms += ["{c} = cell(2); {c}[0] = {a}; {c}[0][1, 0] = 9\n{r} = {c}[0]"] * (shape == scope.matrix)
    forms += ["{c} = object(); {c}.x = {a}; {c}.x += 1\n{r} = {c}.x", "{r} = reshape({a}, {shape})"]
    forms += ["if {number} > 2; {r} = {a}; else; {r} = {b}; end"]
    if shape == scope.vector:
        forms.remove("{r} = same_mat({a})")
    r = scope.array_result(shape, large=a.large or b.large, wraps=a.wraps or b.wraps)
    return Writer(scope).line(
        scope.pick(forms), r=r, a=a.name, b=b.name, c=scope.name("c"), shape=list(shape)
    )
