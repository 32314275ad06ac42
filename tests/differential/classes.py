"""Random classes, and the ways to write a call of their constructors. Both fuzzers use them."""

from dataclasses import dataclass

from .arrays import RANK_NAMES

ELEMENTS = ["int"] * 5 + ["scalar"] * 5 + ["double", "cscalar"]
ELEMENTS += ["uint8", "int8", "int16", "uint16", "uint32", "int64", "uint64"]


@dataclass(frozen=True)
class Field:
    name: str
    element: str = ""  # Of a number or a vector.
    length: int = 0  # Of a vector.
    of_class: "Class | None" = None

    @property
    def type(self):
        if self.of_class:
            return self.of_class.name
        if not self.length:
            return self.element
        forms = {"scalar": "vec{0}", "int": "ivec{0}"}
        return forms.get(self.element, "vec{0}[{1}]").format(self.length, self.element)


@dataclass(frozen=True)
class Member:
    """A field at any depth."""

    path: str  # Such as ".inner.a".
    field: Field
    is_writable: bool


@dataclass(frozen=True)
class Class:
    name: str
    is_mutable: bool
    fields: tuple
    has_constructor: bool = False  # A further one, of two parameters.

    def members(self, prefix=""):
        for field in self.fields:
            yield Member(f"{prefix}.{field.name}", field, self.is_mutable)
            if field.of_class:
                yield from field.of_class.members(f"{prefix}.{field.name}")

    def leaves(self):
        return [member for member in self.members() if not member.field.of_class]

    @property
    def can_change(self):
        return any(member.is_writable for member in self.members())

    def array_type(self, rank):
        return f"{RANK_NAMES[rank]}[{self.name}]"

    def definition(self):
        return definition(self.name, self.is_mutable, {field.name: field.type for field in self.fields})

    def call(self, random, values):
        """The text that makes one of `values`, by field name: some by place, and the rest named."""
        names = [field.name for field in self.fields]
        leading = next((i for i, name in enumerate(names) if name not in values), len(names))
        placed = random.choice([0, leading, leading, random.randint(0, leading)])
        placed -= self.has_constructor and placed == len(values) == 2
        named = [name for name in names[placed:] if name in values]
        random.shuffle(named)
        arguments = [values[name] for name in names[:placed]] + [
            f"{name} := {values[name]}" for name in named
        ]
        return f"{self.name}({', '.join(arguments)})"


def definition(name, is_mutable, types):
    fields = "".join(f"{field} : {type}\n" for field, type in types.items())
    return f"type {name} : {'mutable ' * is_mutable}class\n{fields}end\n"


def choose_classes(random, length):
    """Each may hold instances of earlier ones. Names end in `$`, for what tells programs apart."""
    classes = []
    for number in range(random.choice([1, 2, 2, 3])):
        fields = [
            Field(name, random.choice(ELEMENTS), length * (random.random() < 0.25))
            for name in "abcd"[: random.randint(1, 4)]
        ]
        small = [inner for inner in classes if len(inner.leaves()) <= 4]
        for name in ["inner", "other"][: random.choice([0, 1, 1, 2]) * bool(small)]:
            fields.insert(random.randint(0, len(fields)), Field(name, of_class=random.choice(small)))
        classes.append(Class(f"sort{number}$", random.random() < 0.75, tuple(fields), random.random() < 0.3))
    return classes
