"""Generated text as a tree, so that a failing program can be shrunk without breaking its rules."""

from dataclasses import dataclass
from itertools import islice

# The simplest text of each kind. A node of no listed kind is never replaced.
SIMPLEST = {
    "statement": "",
    "condition": "true",
    "int": "1",
    "bounded": "1",
    "uniform": "1",
    "int64": "int64(1)",
    "uint32": "uint32(1)",
    "uint64": "uint64(1)",
    "small": "1.0",
    "scalar": "1.0",
    "double": "double(1)",
}


@dataclass(frozen=True)
class Node:
    kind: str
    template: str
    children: tuple = ()

    def __str__(self):
        return self.template.format(*self.children)

    def descendants(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.descendants()

    def simplifications(self):
        """Each tree that differs from this by one simpler node, the boldest first."""
        if self.kind in SIMPLEST and len(str(self)) > len(SIMPLEST[self.kind]):
            yield Node(self.kind, SIMPLEST[self.kind])
            yield from [inner for inner in self.descendants() if inner.kind == self.kind][:4]
        for i, child in enumerate(self.children):
            if isinstance(child, Node):
                for simpler in child.simplifications():
                    yield Node(
                        self.kind, self.template, (*self.children[:i], simpler, *self.children[i + 1 :])
                    )


def node(kind, template, *children):
    return Node(kind, template, children)


def joined(kind, separator, items):
    return Node(kind, separator.join("{}" for _ in items), tuple(items))


def line(template, *children):
    return Node("statement", template + "\n", children)


def shrink(tree, first_failing, width, most_runs):
    """Offers `width` simpler trees at a time to `first_failing`, which gives an index among them or None."""
    start = 0
    for _ in range(most_runs):
        candidates = list(islice(tree.simplifications(), start, start + width))
        if not candidates:
            break
        kept = first_failing(candidates)
        start += len(candidates) if kept is None else kept
        if kept is not None:
            tree = candidates[kept]
    return tree
