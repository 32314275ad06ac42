"""Kernel bodies whose work is in long loops: along a row of their own, or over the terms of a product."""

from .tree import joined, line, node

STARTS = ["0", "0", "0", "1", "n", "row", "-2", "size(x0, 1) - 20"]
ENDS = ["size(x0, 1) - 1"] * 5 + ["size(x0, 1) - 1 - n", "size(x0, 1) + 1", "int(x0[row, 0] * 9) + 11"]

# Each kind of variable: its starts, and what a round does with it. The terms `s` add up exactly in any order.
VARIABLES = [
    (["0.0", "f"], ["{v} += {s}", "{v} -= {s}", "if {c}; {v} += {s}; end", "{v} = {s} + {v}"]),
    (["0", "n"], ["{v} += {i}", "{v} ~= {i}", "{v} |= {i}", "{v} *= {i}", "if {c}; {v} += 1; end"]),
    (["int64(1)"], ["{v} += {i}", "{v} ^^= {i}"]),
    (["inf", "nan", "f"], ["{v} = min({v}, {w})", "{v} = max({w}, {v})", "if {c}; {v} = min({v}, {w}); end"]),
    (["-1"], ["if {c}; {v} = j; end", "if {c}; {v} = 1; end", "{v} = {i}", "{v} = {c} ? {i} : {v}"]),
    (
        ["inf", "-inf", "1.0", "nan"],
        [
            f"t = {{w}}; if {guard}t {comparison} {{v}}; {{v}} = t; at = j; end"
            for comparison in ("<", "<=", ">", ">=")
            for guard in ("", "{c} && ")
        ]
        + ["t = {w}; ok = {c}; if ok; if t < {v}; at = j; end; end; if t < {v}; {v} = t; end"] * 2,
    ),
    (
        ["0", "n"],
        [
            "{v} += {i}; y1[row, j] = {v}",
            "y1[row, j] = {v}; if {c}; {v} += {i}; end",
            "{v} = max({v}, {i}); y1[row, j] = {v}",
            "{v} += {c}; other += {v}; y1[row, j] = other",
            "{v} = 3 * {v} + {i}",
            "if {c}; kept[row, {v}] = {w}; {v} += 1; end",
            "if {c}; {v} += 1; kept[row, {v}] = {w}; end",
            "if {c}; kept[row, {v}] = {w}; kept[row, {v} + 1] = j; {v} += 2; end",
            "if {c}; kept[row, {v}] = {w}; kept[row, {v} + 1] = j; {v} += 1; end",
            "kept[row, {v}] = {w}; {v} += {c}",
            "if {c}; kept[row, {v}] = {w}; end; {v} += and({i}, 3)",
        ],
    ),
    (["0.0"], ["{v} += {s}; y0[row, j] = {v}", "{v} = max({v}, {w}); y0[row, j] = {v}"]),
]
EFFECTS = [
    "y0[row, j] = {w}",
    "y0[row, j] = {s}; other += int(y0[row, j])",
    "y1[row, j] = y1[row, j] + {i}",
    "y1[row, j] = y1[row, j - 1] + {i}",
    "y1[row, j] = y1[row, j + n] + {i}",
    "y1[row, j] = y1[row, j - 40 * n] + {i}",
    "y1[row, j] = y1[row, n] + {i}",
    "y1[row, 2 * j] = {i}; y1[row, 2 * j + n] = j",
    "y1[row, and({i}, 7)] += 1",
    "y1[row, and({i}, 7)] = j",
    "if {c}; y1[row, size(x0, 1) - 1 - j] = {i}; end",
    "for m = 0..5 + n; other += int(x0[row, j + m]); end",
    "own[and(j, 31)] = {s}",
    "if j >= 0 && j < 32; own[j] = {s}; end",
    "other += int(own[and(j, 31)])",
    "total<item> += {s}",
]
TERMS = {
    "s": ["x0[row, j]"] * 4
    + ["x0[row, j] * x0[0, j]", "x0[row, j + 1]", "x0[row, and(x1[row, j], 15)]", "f"],
    "i": ["x1[row, j]"] * 3 + ["j", "int(x0[row, j])", "(x1[row, j] + row)", "x1[row, j - n]"],
    "w": ["x2[row, j]", "x2[row, j]", "x0[row, j]", "-x0[row, j]", "x2[row, j] * 2"],
    "c": ["(x0[row, j] > 0.5)", "(x0[row, j] == 7)", "(x2[row, j] < f)", "(x1[row, j] > 3)", "(j > 4000)"],
}
RESULTS = 16


def row_body(random):
    """Up to three loops along a row, and then each variable in its own element of `ends`."""
    terms = lambda: {name: random.choice(forms) for name, forms in TERMS.items()}  # noqa: E731
    names, parts = ["at", "other"], ["row = pos[0]; at = -1; other = 0; own = zeros(32)\n"]
    for _ in range(random.choice([1, 1, 2, 3])):
        rounds = []
        for starts, updates in random.choices(
            VARIABLES, [2, 1, 0.5, 1, 1, 2, 4, 0.5], k=random.randint(0, 3)
        ):
            names.append(f"v{len(names)}")
            parts.append(f"{names[-1]} = {random.choice(starts)}\n")
            rounds.append(line(random.choice(updates).format(v=names[-1], **terms())))
        rounds += [
            line(effect.format(**terms())) for effect in random.sample(EFFECTS, random.choice([0, 1, 1]))
        ]
        random.shuffle(rounds)
        span = f"{random.choice(STARTS)}..{random.choice(ENDS)}"
        parts.append(line("for j = {}\n{}end", span, joined("", "", rounds)))
        if random.random() < 0.3:
            parts.append(line("y1[row, 3] = y1[row, 5] + other; own[2] += 1"))
    parts += [line(f"ends[row, {i}] = {name}") for i, name in enumerate(names)]
    return joined("", "", [*parts, line(f"ends[row, {RESULTS - 1}] = own[2] + own[31]; total<item> += 1")])


def sweep_body(random):
    """Updates whose elements do not depend on the last coordinate, or just do."""
    terms = {name: random.choice(forms) for name, forms in TERMS.items()}
    updates = random.choice(
        [
            ["y0[row, 0] += {s}", "if {c}; y1[shr(row, 1), n] += {i}; end", "y1[row, and(j, 1)] += 1"],
            ["y0[row, 0] ^^= {w}", "if {c}; y1[row - 1, 2] ^^= {i}; end", "y0[0, n] ^^= {w}"],
        ]
    )
    parts = [line(update.format(**terms)) for update in random.sample(updates, random.randint(1, 2))]
    return joined("", "", ["row = pos[0]; j = pos[1]\n", *parts, line("total<item> += {s}".format(**terms))])


def product_body(random):
    """`x0` has a row for each of the grid's, `x1` a column for each, and `x2` a row for each column."""
    lefts = ["x0[i, k]"] * 4 + ["x0[i + 1, k - 1]", "x0[i, 2 * k]", "x0[and(table[i], 3), k]"]
    rights = ["x1[k, j]"] * 3 + ["x2[j, k]"] * 2 + ["x1[k, j - 1]", "x1[0, shr(5 * j, 1) + k]"]
    updates = [
        *["s += {} * {}"] * 4,
        "s += abs({} - {})",
        "s = min(s, {} + {})",
        "t = {} * {}; if t > s; s = t; at = k; end",
        "s += x0[i, table[j] + k] * {1}",
        "s += x0[i, min(max(table[j], 0), 50) + k] * {1}",
    ]
    parts = [f"i = pos[0]; j = pos[numel(pos) - 1]; at = 0; s = {random.choice(['0.0', 'y0[pos]'])}\n"]
    parts.append("rounds = 0; for m = 0..size(x1, 1)-1; rounds += x1[0, m] > 1; end\n")
    for _ in range(random.choice([1, 1, 2])):
        span = random.choice(
            ["0..size(x0, 1)-1"] * 3
            + ["n..size(x0, 1)-1", "0..n-2", "0..15", "0..16", "0..rounds", "-1..size(x0, 1)"]
        )
        update = node("", random.choice(updates), random.choice(lefts), random.choice(rights))
        parts.append(
            line(
                random.choice(["for k = {}; {}; end"] * 4 + ["for m = 0..n; for k = {}; {}; end; end"]),
                span,
                update,
            )
        )
    return joined("", "", [*parts, line("y0[pos] = s + at"), line("total<item> += at")])
