"""A seed gives one program: a pipeline, or a few statements and then a print of what they left."""

from dataclasses import dataclass
from functools import lru_cache, partial
from random import Random

from ..differential.tree import Node
from . import arrays, kernels, library, loops
from .definitions import definitions_for
from .instances import InstanceSteps, World, put_off
from .pipelines.programs import pipeline
from .scope import REALS, Scope, Writer, block

BATCH = 50  # Programs in one run of qc.


@dataclass(frozen=True)
class Theme:
    """What the programs of a batch have in common, so that they share compiled kernels."""

    shapes: list
    types: list
    kernels: dict
    calls: list


@lru_cache(maxsize=4)
def theme_of(batch):
    random = Random(f"theme {batch}")
    usual = [(random.randint(5, 13), random.randint(4, 11)), (random.randint(14, 26), random.randint(4, 19))]
    # More than 2,048 elements, where offsets take 64 bits.
    large = (random.randint(42, 60), random.randint(49, 56))
    return Theme(
        shapes=[usual[0]] * 14 + [usual[1]] * 9 + [large],
        types=["scalar"] * 4 + random.sample(REALS, 2),
        kernels=kernels.choose_kernels(random, batch),
        calls=library.choose_calls(random),
    )


@dataclass(frozen=True)
class Program:
    seed: int
    calls: int  # Of the function that holds it; 0 for top-level code.
    body: Node
    is_pipeline: bool = False
    definitions: Node | str = ""  # What must stand at the top level.

    def text(self):
        body = f"seed({self.seed % 1000})\n{self.body}"
        if self.calls:
            body = f"function [] = case$()\n{body}end\n" + "case$()\n" * self.calls
        # The warning makes qc write out what it has printed, which a crash would lose. It also
        # shows which program the lines of --explain belong to.
        return f'print "case {self.seed}"; warning("case {self.seed}")\n{self.definitions}{body}'


def script(programs):
    suffix = lambda program: f"_{program.seed}" * (len(programs) > 1)  # noqa: E731
    text = "".join(program.text().replace("$", suffix(program)) for program in programs)
    return definitions_for(text, theme_of(programs[0].seed // BATCH).kernels) + text


def attempt(scope):
    """Statements of which one is likely to fail half way. Only that it failed is compared."""
    failing = [lambda scope: loops.loop(scope, may_fail=True)] * 4 + [arrays.failing, kernels.failing]
    with scope.uncertain():
        body = [simple(scope) for _ in range(scope.chance(0.3))] + [scope.pick(failing)(scope)]
        body += [arrays.update(scope) for _ in range(scope.chance(0.2))]
    form = 'try\n{body}catch {message}\nprint "caught"\nend'
    return Writer(scope).line(form, body=block(body), message=scope.name("e"))


def repeated(scope):
    """An interpreted or serial loop, or a branch, around a statement that then meets changed variables."""
    with scope.uncertain():
        body = scope.pick([loops.loop, arrays.update, arrays.assignment, kernels.chain])(scope)
    forms = ["for {k} = 0..1\n{body}end", "if {number} > 1\n{body}end"]
    return Writer(scope).line(scope.pick(forms), body=body, k=scope.name("i"))


SIMPLE = {
    loops.loop: 30,
    loops.reported_loop: 1,
    loops.loop_in_function: 2,
    loops.order_matters: 1,
    arrays.assignment: 6,
    arrays.update: 6,
    arrays.masked: 3,
    arrays.reduction: 4,
    arrays.second_name: 9,
    library.call: 10,
    kernels.pyramid: 7,
    kernels.chain: 7,
    kernels.ping_pong: 1,
    kernels.with_outputs: 3,
    kernels.with_captures: 2,
}
STATEMENTS = SIMPLE | {attempt: 7, repeated: 3, kernels.with_window: 2}


def simple(scope, choices=SIMPLE):
    return scope.random.choices(list(choices), list(choices.values()))[0](scope)


def ending(scope):
    """Prints most variables. Then writes through each array's name, to show which are one array."""
    share = scope.pick([1, 1, 0.85, 0.6])
    shown = [variable for variable in scope.shown if scope.chance(share)]
    for variable in shown:
        name = variable.name
        value = f'sprintf("%.17g", {name})' if variable.is_rounded else name
        text = f'print "{name}", type({name}), size({name}), {value}'
        yield f'try; {text}; catch; print "{name} unset"; end' if variable.may_be_unset else text
    names = [variable.name for variable in shown if variable.is_array]
    yield from (f"{name}[0, 0, 0] = {number}" for number, name in enumerate(names, 60))
    yield from (f'print "{name} begins", {name}[0, 0, 0]' for name in names)


def with_instances(world, scope):
    if scope.chance(0.12):
        return put_off(world, scope)
    may_fail = scope.chance(0.15)
    with scope.uncertain():
        loop = loops.loop(scope, may_fail, partial(InstanceSteps, world))
    forms = (
        ['try\n{loop}catch\nprint "caught"\nend']
        if may_fail
        else ["{loop}"] * 9 + ["for {k} = 0..1\n{loop}end"]
    )
    return Writer(scope).line(scope.pick(forms), loop=loop, k=scope.name("i"))


def generate(seed, pipeline_share, class_share=0):
    random = Random(seed)
    if Random(f"kind {seed}").random() < pipeline_share:
        return Program(seed, 0, pipeline(random), is_pipeline=True)
    scope = Scope(random, theme_of(seed // BATCH))
    world = World(scope) if Random(f"classes {seed}").random() < class_share else None
    for _ in range(random.choice([2, 3, 3, 4])):
        statement = with_instances(world, scope) if world else simple(scope, STATEMENTS)
        scope.statements += [statement] if statement.kind else statement.children
    for text in [*ending(scope), *(world.ending() if world else [])]:
        scope.emit(text)
    calls, definitions = random.choice([0] * 5 + [1] * 4 + [2]), block(world.definitions if world else [])
    return Program(seed, calls, block(scope.statements), definitions=definitions)
