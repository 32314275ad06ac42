"""A body that runs at each position of a grid, and its spellings as a kernel or as host loops."""

from ...differential.tree import line
from ..scope import block
from .graph import RANKS, listed, shifted
from .terms import READABLE, complex_of

# Each keeps an index inside, without a mode.
BY_HAND = [
    "clamp({i}, 0, {n}-1)",
    "min(max({i}, 0), {n}-1)",
    "min(abs({i}), {n}-1)",
    "periodize({i}, {n})",
    "mod({i} + 16 * {n}, {n})",
    "mirror_ext({i}, {n})",
]


class Sweep:
    """The grid is the size of `over`, less the `margins` before and after in each dimension."""

    def __init__(self, graph, over, rank=None, margins=None):
        self.graph, self.over, self.rank = graph, over, rank or over.rank
        self.margins = margins or [(0, 0)] * self.rank
        self.is_loop = graph.chance(graph.loop_share)
        self.captures = self.is_loop or graph.chance(0.1)
        self.is_flat = self.rank == 2 and not self.captures and graph.is_odd() and graph.chance(0.5)
        self.is_unpacked = self.is_loop or self.is_flat or (self.rank > 1 and graph.chance(0.5))
        self.at = [f"pos[{d}]" for d in range(self.rank)] if self.rank > 1 else ["pos"]
        if self.is_unpacked:
            self.at = list("ijc"[: self.rank])
        self.parameters, self.lines = {}, []
        self.excess = 0  # Of the grid over the array, in each dimension.

    def misfit(self):
        """Sometimes makes the grid larger or smaller than the array. Says whether it still covers it."""
        if not self.is_loop and not self.is_flat and self.graph.is_odd():
            self.excess = self.graph.pick([-1, 1, 3])
        return self.excess >= 0

    def parameter(self, argument, annotation=""):
        if self.captures:
            return str(argument)
        return self.parameters.setdefault((str(argument), annotation), f"p{len(self.parameters)}")

    def array(self, image, mode=""):
        if self.captures and mode:
            return self.graph.with_mode(image, mode)
        for (argument, annotation), name in self.parameters.items():
            serves = argument == str(image) and mode in ("", annotation.partition("'")[2])
            if serves and not self.graph.is_odd():  # Or else two parameters are one array.
                return name
        is_typed = image.type == "scalar" and self.graph.chance(0.7)
        return self.parameter(image, RANKS[image.rank] * is_typed + f"'{mode}" * bool(mode))

    def shift(self):
        return self.parameter(self.graph.shift, "int")

    def element(self, name, indices):
        if indices == self.at and not self.is_loop and not self.is_flat and self.graph.chance(0.8):
            return f"{name}[pos]"
        return name + listed(indices)

    def reader(self, image, mode=None, **limits):
        """Gives a function from indices to a Term. Without a `mode`, any index is allowed."""
        graph, form = self.graph, "{i}"
        if mode is None:
            mode = graph.pick(graph.modes)
            if graph.chance(0.2):
                mode, form = "", graph.pick(BY_HAND)
            elif mode == "safe" and not self.is_loop and graph.chance(0.5):
                mode = ""
        name = self.array(image, mode)

        def read(indices, offsets=None):
            is_position = indices == self.at and self.rank > 1 and not self.is_unpacked
            if offsets and is_position and form == "{i}":
                return image.read(f"{name}[pos + {listed(offsets)}]", **limits)
            if offsets:
                indices = [
                    f"{i} + {k}" if isinstance(k, str) else shifted(i, k)
                    for i, k in zip(indices, offsets, strict=True)
                ]
            indices = [
                form.format(i=i, n=image.extent(d, name)) if d in graph.spatial(image) else i
                for d, i in enumerate(indices)
            ]
            return image.read(self.element(name, indices), **limits)

        return read

    def here(self, image, **limits):
        return self.reader(image, "", **limits)(self.at[: image.rank])

    def store(self, image, term, indices=None, operator="=", condition="", mode=""):
        if not image.term.is_complex:
            term = term.real()
        elif not term.is_complex:
            term = complex_of(term, term.whole())
        if term.steps() > READABLE and self.graph.chance(0.7):
            term = term.whole()
        if image.type == "uint8" and self.graph.chance(0.7):
            term = term.within("abs({})")
        text = f"{self.element(self.array(image, mode), indices or self.at)} {operator} {term}"
        self.lines.append(f"if {condition}; {text}; end" if condition else text)
        image.add(term)

    def run(self, output="", result=""):
        """Emits it. A kernel may have an `output`, which goes to the variable `result`."""
        if self.is_loop:
            self.run_loops()
        else:
            self.launch(output, result)

    def body(self):
        return block([line("    {}", text) for text in self.lines])

    def run_loops(self):
        heads = [
            f"for {i} = {before}..{self.over.extent(d)}-{after + 1}\n"
            for d, (i, (before, after)) in enumerate(zip(self.at, self.margins, strict=True))
        ]
        if self.graph.is_odd():
            heads.reverse()
        ends = "; ".join(["end"] * self.rank)
        self.graph.statements.append(line("{}{}{}", "".join(heads), self.body(), ends))

    def grid(self):
        extents = self.over.extents()[: self.rank]
        if self.is_flat:
            return " * ".join(extents)
        return shifted(self.over.size() if self.rank == self.over.rank else listed(extents), self.excess)

    def prologue(self):
        lines = []
        if self.is_flat:
            width = self.parameter(self.over.extent(1), "int")
            lines.append(f"i = int(pos / {width}); j = mod(pos, {width})")
        elif self.is_unpacked:
            lines.append(f"{listed(self.at)} = pos")
        outside = [
            f"{self.at[d]} < {before} || {self.at[d]} >= {self.parameter(self.over.extent(d), 'int')}-{after}"
            for d, (before, after) in enumerate(self.margins)
            if before or after
        ]
        return lines + [f"if {' || '.join(outside)}; return; end"] * bool(outside)

    def launch(self, output, result):
        graph = self.graph
        self.lines[:0] = self.prologue()
        position = "pos:int" if self.rank == 1 or self.is_flat else f"pos:ivec{self.rank}"
        declared = [name + f":{kind}" * bool(kind) for (_, kind), name in self.parameters.items()]
        signature = f"({', '.join([*declared, position])})"
        if len(self.lines) == 1 and not output and not self.lines[0].startswith("if") and graph.chance(0.3):
            kernel = f"__kernel__ {signature} -> {self.lines[0]}"
        else:
            kernel = graph.name("f")
            definition = line(
                "function [{}] = __kernel__ {}{}\n{}end", output, kernel, signature, self.body()
            )
            (graph.statements if self.captures else graph.kernels).append(definition)
        arguments = [self.grid(), *(argument for argument, _ in self.parameters), kernel]
        graph.emit(f"{result} = " * bool(output) + f"parallel_do({', '.join(arguments)})")
