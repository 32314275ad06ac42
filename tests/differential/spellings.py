"""The many ways to write a loop over a window and an index near an edge, which the compiler brings to one."""

from .tree import node

# {k} runs from {a} to {b} around the position {p} on a side of {n}. {body} comes last.
LOOPS = [
    *["for {k} = {a}..{b}\n{body}end\n"] * 11,
    "for {k} = {b}..-1..{a}\n{body}end\n",
    "for {k}f = 1.0 * {a}..{b}\n{k} = int({k}f)\n{body}end\n",
    "for {k}i = {p} + {a}..{p} + {b}\n{k} = {k}i - {p}\n{body}end\n",
    "for {k}i = max({p} + {a}, 0)..min({p} + {b}, {n} - 1)\n{k} = {k}i - {p}\n{body}end\n",
    "for {k}i = min({p} + {b}, {n})..-1..max({p} + {a}, 1)\n{k} = {k}i - {p}\n{body}end\n",
    "for {k}i = max({p} + floor({a} / 1), 0)..min({p} + {b}, {n} - 1)\n{k} = int({k}i) - {p}\n{body}end\n",
    "for {k} = max({a}, -{p})..min({b}, {n} - 1 - {p})\n{body}end\n",
    "for {k} = -min(-{a}, {p})..{b}\n{body}end\n",
    "{k} = {a}\nwhile {k} <= {b}\n{body}{k} += 1\nend\npath += {k}\n",
    "{k} = {b}\nwhile {k} + 1 > {a}\n{body}{k} -= 2\nend\npath += {k}\n",
    "{k} = {a} - 1\nwhile {k} < {b}\n{k} += 3\n{body}end\npath += {k}\n",
    "{k} = {a}\nrepeat\n{body}{k} += 1\nuntil {k} >= {b}\npath += {k}\n",
    "{k} = {a}\nwhile true\npath += 1\nif {k} > {b}; break; end\n{body}{k} += 1\nend\n",
    "{k} = max({a}, -{p})\nwhile {k} < min({b}, {n} - {p})\n{body}{k} += 1\nend\npath += {k}\n",
    "{k} = {a}\nwhile {k} != {b} + 1\n{body}{k} += 1\nend\npath += {k}\n",
    "{k}f = 1.0 * {a}\nwhile {k}f <= {b}\n{k} = int({k}f)\n{body}{k}f += 1\nend\npath += int({k}f)\n",
    "{k} = {a}\nfor {k}i = {p} + {a}..{p} + {b}\n{body}{k} += 1\nend\npath += {k}\n",
    "for {k} = ({p} + {a} < 0 ? -{p} : {a})..({p} + {b} >= {n} ? {n} - 1 - {p} : {b})\n{body}end\n",
    "for {k} = ({p} + {a} <= 1 ? -{p} : {a})..({p} + {b} > {n} ? {n} - 1 - {p} : {b})\n{body}end\n",
    "for {k} = {a}..{b}\nif {p} + {k} < 0; continue; end\nif {p} + {k} >= {n}; break; end\n{body}end\n",
    "for {k} = max({a}, -{p})..{b}\n{body}if path > 9 || {p} + {k} == {n} - 2; break; end\nend\n",
    "{k} = {a}\nwhile {p} + {k} < {n} && {k} <= {b}\n{body}{k} += 1\nend\npath += {k}\n",
    "{k} = {b}\nwhile {k} >= {a}\nif {p} + {k} == 1; break; end\n{body}{k} -= 2\nend\npath += {k}\n",
    "{k} = {a}\nrepeat\n{body}{k} += 1\nuntil {k} > {b} || {k} >= {n} - {p}\npath += {k}\n",
    "{k}i = {p} + {a}\nwhile {k}i - {p} <= {b}\n{k} = {k}i - {p}\n{body}{k}i += 1\nend\npath += {k}i\n",
    "for {k} = clamp({a}, -{p}, {n} - 1 - {p})..clamp({b}, -{p}, {n} - 1 - {p})\n{body}end\n",
    "for {k} = {a}..{b}\nif {p} + {k} >= 0 && {p} + {k} < {n}\n{body}end\nend\n",
    "for {k} = {a}..{b}\nif min({p} + {k}, {n} - 1 - {p} - {k}) >= 0\n{body}end\nend\n",
    "for {k} = {a}..{b}\nif {p} + {k} <= 0 || {p} + {k} == {n}; continue; end\n{body}end\n",
]
FLAT_LOOPS = [
    "for {k}t = 0..{side} * {side} - 1\n{k} = int({k}t / {side}) - 1\n"
    "{l} = mod({k}t, {side}) - 1\n{body}end\n",
    "for {k}t = 1..{side}^2\n{k} = int(floor(({k}t - 1) / {side}))\n"
    "{l} = int(mod({k}t - 1, {side}))\n{body}end\n",
    "for {k}t = 3..14\n{k} = idiv({k}t, 3) - 2\n{l} = {k}t - 3 * {k} - 7\n{body}end\n",
    "for {k}t = 0..11\n{k} = mod(int({k}t / 2), 3)\n{l} = int({k}t / 6) - mod({k}t, 2)\n{body}end\n",
]
INDICES = [
    *["{i}"] * 13,
    "clamp({i}, 0, {n} - 1)",
    "max(min({i}, {n} - 2), 1)",
    "mirror_ext({i}, {n})",
    "periodize({i}, {n})",
    "mod({i} + {n}, {n})",
    "mod({i}, {n})",
    "and({i}, {n} - 1)",
    "{n} - 1 - abs({n} - 1 - abs({i}))",
    "({i} < 0 ? -({i}) : {i} >= {n} ? 2 * {n} - 2 - ({i}) : {i})",
    "int(({i}) / 2)",
    "min(2 * ({i}), {n} - 1)",
]
RADII = [("-1", "1"), ("-1", "1"), ("-2", "2"), ("0", "3"), ("-r", "r"), ("-r", "r"), ("-4", "4")]


def side(random, grid, d):
    """The length of a side of the grid: as a size, a captured number or a literal."""
    return random.choice([f"size(y0, {d + (len(grid) == 1)})", f"side{d}", f"side{d}", str(grid[d])])


def window_loop(random, counter, position, extent, body, radii):
    first, last = random.choice(radii)
    text = random.choice(LOOPS).format(k=counter, a=first, b=last, p=position, n=extent, body="{}")
    return node("", text, body)


def flat_loop(random, row, column, body):
    length = random.choice(["3", "5", "(r + 1)"])
    return node("", random.choice(FLAT_LOOPS).format(k=row, l=column, side=length, body="{}"), body)


def index_near_edge(random, index, extent):
    return random.choice(INDICES).format(i=index, n=extent)


def flat_index(random, counter):
    """Treats a vector as an image whose rows have `width` elements."""
    forms = ["pos + {k} * width", "(int(pos / width) + {k}) * width + mod(pos, width) - {k}"]
    forms += [
        "pos + {k} * width - width + 1",
        "width * clamp(int(pos / width) + {k}, 0, 2) + mod(pos + 1, width)",
    ]
    return random.choice(forms).format(k=counter)
