"""Functions that all programs may call. A script holds only those that it names."""

import re

FUNCTIONS = {
    # Whole numbers in -5..17, in a pattern that no flip or shift repeats.
    "data": """function y = data(shape, salt)
    k = 0..prod(shape)-1
    y = reshape(zeros(prod(shape)) + mod(k * salt + shr(k, 2), 23) - 5, shape)
end""",
    "twice": """function y = twice(x)
    y = 2 * x
    if y > 9; y -= 7; end
end""",
    "early": """function y = early(x, limit = 4)
    y = 1
    if x > limit; return; end
    y = x - 0.5
end""",
    "ordered": "function [low, high] = ordered(a, b); low = min(a, b); high = max(a, b); end",
    "by_type": """function y = by_type(x:int); y = 1; end
function y = by_type(x:scalar); y = 2; end
function y = by_type(x:cscalar); y = 3; end
function y = by_type(x:vec); y = 4; end""",
    "by_width": """function y = by_width(x:uint8); y = 1; end
function y = by_width(x:int64); y = 2; end
function y = by_width(x:double); y = 3; end
function y = by_width(x); y = 4; end""",
    "by_length": """function y = by_length(v:vec2); y = v[0] - v[1]; end
function y = by_length(v:vec3); y = v[0] + v[2] + 1; end""",
    "by_fraction": """function y = by_fraction(a:int, b:int); y = 1; end
function y = by_fraction(a, b); y = 2; end""",
    "by_rank": """function y = by_rank(x:vec); y = 1; end
function y = by_rank(x:mat); y = 2; end
function y = by_rank(x:cube); y = 3; end""",
    "as_int": "function y = as_int(x:int); y = x + 1; end",
    "as_scalar": "function y:scalar = as_scalar(x:scalar); y = x - 1; end",
    "as_double": "function y = as_double(x:double); y = x + 0.5; end",
    "as_vec": "function y = as_vec(v:vec); y = v[0] + numel(v); end",
    "from_mat": "function y = from_mat(x:mat'clamped, i, j); y = x[i, j]; end",
    "from_cube": "function y = from_cube(x:cube'circular, i, j); y = x[i, j, 0]; end",
    "from_bytes": "function y = from_bytes(x:mat[uint8]'mirror, i, j); y = x[i, j]; end",
    "from_ints": "function y = from_ints(x:mat[int]'safe, i, j); y = x[i, j]; end",
    "put": "function [] = put(x:mat'safe, i, j, v); x[i, j] = v; end",
    "same": "function y = same(x); y = x; end",
    "same_mat": "function y = same_mat(x:mat); y = x; end",
    "bumped": "function y = bumped(x); x[0, 0, 0] += 1; y = 2; end",
    "fill_rows": """function [] = fill_rows(y, x)
    for i = 1..size(y, 0)-1
        for j = 0..size(y, 1)-1
            y[i, j] = mod(x[i-1, j] + j, 13)
        end
    end
end""",
    "total_of": """function s = total_of(x:mat, s)
    for i = 0..size(x, 0)-1
        for j = 0..size(x, 1)-1
            s += x[i, j]
        end
    end
end""",
    "measure": """function [total:scalar, top:scalar, count:int] = __kernel__ measure(x:mat, pos:ivec2)
    total += x[pos]
    top ^^= x[pos]
    count += x[pos] > 3
end""",
    "tally": """function [] = __kernel__ tally(x:mat, bins:vec, pos:ivec2)
    bins[periodize(int(x[pos]), numel(bins))] += 1
end""",
    "raise": "function [] = __kernel__ raise(x:mat, step, pos:ivec2); x[pos] += step; end",
    "below": "function [] = __kernel__ below(x:mat'checked, y:mat, pos:ivec2); y[pos] = x[pos + [2,0]]; end",
}


def definitions_for(text, kernels):
    names = set(re.findall(r"\w+", text))
    return "".join(source + "\n" for name, source in (FUNCTIONS | kernels).items() if name in names)
