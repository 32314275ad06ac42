"""One square filter, written in many ways. The tests check each against NumPy, and a benchmark times them.

A body sets y[p, q] from the image x of m by n, and the mask w of radius r.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

TAP = "total += w[k+r, l+r] * "


@dataclass(frozen=True)
class Spelling:
    body: str
    border: str  # As numpy.pad calls it.
    mode: str = ""  # Of x.


def over_window(step: str) -> str:
    return f"total = 0.0\nfor k = -r..r\nfor l = -r..r\n{step}\nend\nend\ny[p, q] = total"


def at(row: str, column: str) -> str:
    return over_window(f"{TAP}x[{row}, {column}]")


def mirrored(loops: str) -> Spelling:
    return Spelling(f"total = 0.0\n{loops}\ny[p, q] = total", "reflect", "'mirror")


def cut_short(loops: str) -> Spelling:
    return Spelling(f"total = 0.0\n{loops}\ny[p, q] = total", "constant")


PLAIN = f"{TAP}x[p+k, q+l]"
ABSOLUTE = "total += w[i-p+r, j-q+r] * x[i, j]"
FOLDED = "if {i} < 0\n{i} = -{i}\nelseif {i} >= {n}\n{i} = 2*{n} - 2 - {i}\nend"

SPELLINGS = {
    "plain": Spelling(over_window(PLAIN), "reflect", "'mirror"),
    "safe": Spelling(over_window(PLAIN), "constant", "'safe"),
    "one_loop": mirrored(
        f"for t = 0..(2*r+1)*(2*r+1)-1\nk = int(t / (2*r+1)) - r\nl = mod(t, 2*r+1) - r\n{PLAIN}\nend"
    ),
    "one_loop_of_scalars": mirrored(
        f"for t = 1..(2*r+1)^2\nk = floor((t-1) / (2*r+1)) - r\nl = mod(t-1, 2*r+1) - r\n{PLAIN}\nend"
    ),
    "while_loops": mirrored(
        f"k = -r\nwhile k <= r\nl = -r\nwhile l < r+1\n{PLAIN}\nl += 1\nend\nk += 1\nend"
    ),
    "repeat_and_break": mirrored(
        f"k = r\nrepeat\nl = -r\nwhile true\nif l > r\nbreak\nend\n{PLAIN}\nl += 1\nend\nk -= 1\nuntil k < -r"
    ),
    "while_unequal": mirrored(
        f"k = -r\nwhile k != r+1\nl = -r\nwhile l != r+1\n{PLAIN}\nl += 1\nend\nk += 1\nend"
    ),
    "while_scalars": mirrored(
        "h = (size(w,0) - 1) / 2\nk = -h\nwhile k <= h\nl = -h\nwhile l <= h\n"
        "total += w[k+h, l+h] * x[p+k, q+l]\nl += 1\nend\nk += 1\nend"
    ),
    "own_counters": mirrored(
        "a = 0\nfor i = p-r..p+r\nb = 0\nfor j = q-r..q+r\n"
        "total += w[a, b] * x[i, j]\nb += 1\nend\na += 1\nend"
    ),
    "backwards": mirrored(f"for k = r..-1..-r\nfor l = r..-1..-r\n{PLAIN}\nend\nend"),
    "columns_first": mirrored(f"for l = -r..r\nfor k = -r..r\n{PLAIN}\nend\nend"),
    "from_one": mirrored(
        "for k = 1..size(w,0)\nfor l = 1..size(w,1)\ntotal += w[k-1, l-1] * x[p+k-1-r, q+l-1-r]\nend\nend"
    ),
    "scalar_radius": mirrored(
        "h = (size(w,0) - 1) / 2\nfor k = -h..h\nfor l = -h..h\ntotal += w[k+h, l+h] * x[p+k, q+l]\nend\nend"
    ),
    "sliding_ranges": mirrored(f"for i = p-r..p+r\nfor j = q-r..q+r\n{ABSOLUTE}\nend\nend"),
    "row_sums": mirrored(
        "for k = -r..r\ns = 0\nfor l = -r..r\ns = s + w[k+r, l+r] * x[p+k, q+l]\nend\ntotal += s\nend"
    ),
    "sliced": mirrored("total = sum(w .* x[p-r..p+r, q-r..q+r])"),
    "in_place": Spelling(
        "y[p, q] = 0\nfor k = -r..r\nfor l = -r..r\ny[p, q] += w[k+r, l+r] * x[p+k, q+l]\nend\nend",
        "reflect",
        "'mirror",
    ),
    "clipped_ranges": cut_short(
        f"for i = max(p-r, 0)..min(p+r, m-1)\nfor j = max(q-r, 0)..min(q+r, n-1)\n{ABSOLUTE}\nend\nend"
    ),
    "clipped_offsets": cut_short(
        f"for k = max(-r, -p)..min(r, m-1-p)\nfor l = -min(r, q)..min(r, n-1-q)\n{PLAIN}\nend\nend"
    ),
    "clipped_scalars": cut_short(
        "h = floor(size(w,0) / 2)\nfor i = max(p-h, 0)..min(p+h, m-1)\nfor j = max(q-h, 0)..min(q+h, n-1)\n"
        "total += w[i-p+h, j-q+h] * x[i, j]\nend\nend"
    ),
    "clipped_by_ifs": cut_short(
        "top = p-r\nif top < 0\ntop = 0\nend\nbottom = p+r\nif bottom > m-1\nbottom = m-1\nend\n"
        f"for i = top..bottom\nfor j = (q < r ? 0 : q-r)..(q+r >= n ? n-1 : q+r)\n{ABSOLUTE}\nend\nend"
    ),
    "clipped_while": cut_short(
        "i = max(p-r, 0)\nwhile i <= min(p+r, m-1)\nj = max(q-r, 0)\nwhile j <= min(q+r, n-1)\n"
        f"{ABSOLUTE}\nj += 1\nend\ni += 1\nend"
    ),
    "while_inside": cut_short(
        "i = max(p-r, 0)\nwhile i - p <= r && i < m\nj = max(q-r, 0)\nwhile j < n && j <= q+r\n"
        f"{ABSOLUTE}\nj += 1\nend\ni += 1\nend"
    ),
    "left_at_the_edge": cut_short(
        "for i = max(p-r, 0)..p+r\nif i >= m\nbreak\nend\nfor j = max(q-r, 0)..q+r\nif j >= n\nbreak\nend\n"
        f"{ABSOLUTE}\nend\nend"
    ),
    "guarded": Spelling(
        over_window(f"[i, j] = [p+k, q+l]\nif i >= 0 && i < m && j >= 0 && j < n\n{TAP}x[i, j]\nend"),
        "constant",
    ),
    "guarded_by_extremes": Spelling(
        over_window(f"if min(p+k, q+l) >= 0 && max(p+k-m, q+l-n) < 0\n{PLAIN}\nend"), "constant"
    ),
    "skipped": cut_short(
        "for k = -r..r\nif p+k < 0 || p+k > size(x,0)-1\ncontinue\nend\nfor l = -r..r\n"
        f"if q+l < 0 || q+l > size(x,1)-1\ncontinue\nend\n{PLAIN}\nend\nend"
    ),
    "chosen": Spelling(
        over_window(f"{TAP}(all([p+k, q+l] >= 0 && [p+k, q+l] < size(x)) ? x[p+k, q+l] : 0)"), "constant"
    ),
    "clamped_by_hand": Spelling(at("clamp(p+k, 0, m-1)", "min(max(q+l, 0), size(x,1)-1)"), "edge"),
    "clamped_as_a_vector": Spelling(over_window(f"{TAP}x[clamp([p, q] + [k, l], 0, size(x) - 1)]"), "edge"),
    "clamped_by_a_lambda": Spelling(
        "tap = (i, j) -> x[max(0, min(i, m-1)), max(0, min(j, n-1))]\n" + over_window(f"{TAP}tap(p+k, q+l)"),
        "edge",
    ),
    "mirrored_by_hand": Spelling(at("mirror_ext(p+k, m)", "mirror_ext(q+l, size(x,1))"), "reflect"),
    "mirrored_by_abs": Spelling(at("m-1 - abs(m-1 - abs(p+k))", "n-1 - abs(abs(q+l) - (n-1))"), "reflect"),
    "mirrored_by_ifs": Spelling(
        over_window(
            f"[i, j] = [p+k, q+l]\n{FOLDED.format(i='i', n='m')}\n{FOLDED.format(i='j', n='n')}\n{TAP}x[i, j]"
        ),
        "reflect",
    ),
    "periodized": Spelling(at("periodize(p+k, m)", "periodize(q+l, size(x,1))"), "wrap"),
    "wrapped_by_mod": Spelling(at("mod(p+k+m, m)", "mod(q+l+n, n)"), "wrap"),
    "flat_indices": Spelling(
        over_window(f"if p+k >= 0 && p+k < m && q+l >= 0 && q+l < n\n{TAP}flat[p*n + q + k*n + l]\nend"),
        "constant",
    ),
}

PARAMETERS = "x:mat{mode}, flat:vec, w:mat, y:mat, m:int, n:int, r:int"
# What runs the body for each pixel.
WALKS = {
    "kernel": "parallel_do([m, n], x, flat, w, y, m, n, r, {name}_kernel)",
    "flat_kernel": "parallel_do(m * n, x, flat, w, y, m, n, r, {name}_kernel)",
    "loops": "for p = 0..m-1\nfor q = 0..n-1\n{body}\nend\nend",
    "while_loops": "p = 0\nwhile p < m\nq = 0\nwhile q < n\n{body}\nq += 1\nend\np += 1\nend",
    "backwards": "for q = n-1..-1..0\nfor p = m-1..-1..0\n{body}\nend\nend",
    "flat_loop": "for at = 0..m*n-1\np = int(at / n)\nq = mod(at, n)\n{body}\nend",
    "flat_while": "at = 0\nwhile at < m*n\np = int(at / n)\nq = mod(at, n)\n{body}\nat += 1\nend",
}
POSITIONS = {
    "kernel": ("ivec2", "[p, q] = pos"),
    "flat_kernel": ("int", "p = int(pos / n)\nq = pos - p * n"),
}


def function(name: str, walk: str) -> str:
    """The text of NAME_as_WALK(x, flat, w, y, m, n, r), where flat is x as a vector."""
    spelling, title = SPELLINGS[name], f"{name}_as_{walk}"
    parameters = PARAMETERS.format(mode=spelling.mode)
    text = f"function [] = {title}({parameters})\n{WALKS[walk].format(name=title, body=spelling.body)}\nend\n"
    if walk in POSITIONS:
        kind, unpacking = POSITIONS[walk]
        text += f"function [] = __kernel__ {title}_kernel({parameters}, pos:{kind})\n"
        text += f"{unpacking}\n{spelling.body}\nend\n"
    return text


def filtered(x: np.ndarray, w: np.ndarray, border: str) -> np.ndarray:
    padded = np.pad(x.astype(np.float64), len(w) // 2, border)  # type: ignore[call-overload]
    total = np.zeros(x.shape)
    for (row, column), weight in np.ndenumerate(w):
        total += weight * padded[row : row + x.shape[0], column : column + x.shape[1]]
    return total


def write_script(
    folder: Path, forms: list[tuple[str, str]], shape: tuple[int, int], radius: int, rounds: int
) -> Path:
    """For each name and walk, the script prints the name, the greatest relative error and the best time."""
    names = [name for name, _ in forms]
    random = np.random.default_rng(radius)
    x, w = random.random(shape, np.float32), random.random((2 * radius + 1,) * 2, np.float32)
    np.save(folder / "x.npy", x)
    np.save(folder / "w.npy", w)
    for border in {SPELLINGS[name].border for name in names}:
        np.save(folder / f"{border}.npy", filtered(x, w, border).astype(np.float32))
    calls = [f"{name}_as_{walk}(x, flat, w, y, {shape[0]}, {shape[1]}, {radius})" for name, walk in forms]
    lines = [function(*form) for form in dict.fromkeys(forms)]
    lines.append(
        'x = load("x.npy"); w = load("w.npy"); flat = reshape(copy(x), numel(x)); y = zeros(size(x))'
    )
    lines.append(f"errors = zeros({len(names)}); best = inf * ones({len(names)})")
    for i, (name, call) in enumerate(zip(names, calls, strict=True)):
        lines.append(
            f'y[:, :] = -1; {call}; errors[{i}] = max(abs(y ./ load("{SPELLINGS[name].border}.npy") - 1))'
        )
    lines.append(f"for turn = 1..{rounds}")
    lines += [f"tic(); {call}; best[{i}] = min(best[{i}], toc())" for i, call in enumerate(calls)]
    lines += ["end", *(f'print "{name}", errors[{i}], best[{i}]' for i, name in enumerate(names))]
    (folder / "spellings.q").write_text("\n".join(lines) + "\n")
    return folder / "spellings.q"
