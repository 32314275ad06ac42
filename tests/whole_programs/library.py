"""Calls of the library on whole arrays."""

from .scope import MODES, Writer

MASKS = ["[[1, 2, 0], [0, -1, 1], [1, 0, 0]]", "[[1, -1, 2]]", "[[1], [0.0], [2]]", "[[1, 0], [-1, 2]]"]

# Exact, and of the same shape as the matrix.
SAME_SHAPE = [
    "cumsum({x}, {d})",
    "cumsum({x}, {d})",
    "fliplr({x})",
    "flipud({x})",
    "circshift({x}, [2, -1])",
    "transpose(transpose({x}))",
    'imfilter({x}, {mask}, "{mode}")',
    'imfilter(imfilter({x}, {mask}), {mask}, "{mode}")',
    'conv2({x}, {mask}, "same")',
    "imerode({x}, ones(3, 3))",
    "imdilate({x}, [[1, 1, 0]])",
    "{x} - mindim({x}, {d})",
]
EXACT = [
    "sum({x}, {d})",
    "sum({x}, {d})",
    "sum(sum({x}, {d}), 1 - {d})",
    "sum({cube}, 2)",
    "sum({cube}, {d})",
    "maxdim({x}, {d})",
    "prod(sign({x}), {d})",
    "cumsum({v})",
    "cumsum({v})",
    "cumprod(sign({v} + 0.5))",
    "transpose({x})",
    "shuffledims({cube}, [2, 0, 1])",
    "repmat({x}, 2, 1)",
    "horzcat({x}, fliplr({x}))",
    "vertcat({x}, {x})",
    "sort({v})",
    "argsort({x}, {d})",
    "argmax({x}, {d})",
    "any({x}, {d})",
    "histcounts({x}, 5, [0, 20])",
    'imresize({x}, 2, "nearest")',
    'imresize(imresize(imresize({x}, 0.5, "nearest"), 0.5, "nearest"), [2, 1], "nearest")',
    'bound_extension({x}, 2, 1, "{mode}")',
    "mod({x}, 7) * transpose(mod({x}, 5))",
    "dotprod(mod({v}, 7), mod({v}, 5))",
    "[sum({x}), min({x}), max({x}), any({x}), all({x})]",
]
ROUNDED = ["mean({x}, {d})", "mean({x})", "norm(mod({v}, 16))", "median({v})"]


def choose_calls(random):
    """A library kernel is slow to compile, so the programs of a batch share a few calls."""
    fixed = {"x": "{x}", "v": "{v}", "cube": "{cube}"}
    return [
        (
            group,
            form.format(d=random.choice("01"), mask=random.choice(MASKS), mode=random.choice(MODES), **fixed),
        )
        for group in (SAME_SHAPE, EXACT, random.choice([SAME_SHAPE, EXACT, ROUNDED]))
        for form in [random.choice(group)]
    ]


def call(scope):
    group, form = scope.pick(scope.theme.calls)
    operands = {}
    for name, shape in {"x": scope.matrix, "v": scope.vector, "cube": scope.cube}.items():
        if f"{{{name}}}" in form:
            operands[name] = scope.new_array(shape).name if scope.chance(0.3) else scope.small_array(shape)
    if group is SAME_SHAPE:
        result = scope.array_result(scope.matrix, wraps=True)
    else:
        result = scope.result(is_array=group is EXACT and "dotprod" not in form, is_rounded=group is ROUNDED)
    return Writer(scope).line("{r} = " + form, r=result, **operands)
