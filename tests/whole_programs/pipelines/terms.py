"""Expressions that know how large they can be, so that all arithmetic stays exact in float32."""

from dataclasses import dataclass, replace

READABLE = 2**10  # The most steps that an operand may have. A stage then stays below 2^24.
FINEST = 4  # The most bits after the point that an operand may have.


@dataclass(frozen=True)
class Term:
    text: str
    bound: float  # Of the magnitude, or of both parts.
    bits: int = 0  # It is a multiple of 2^-bits.
    is_complex: bool = False

    def __post_init__(self):
        assert self.steps() <= 2**24, self

    def __str__(self):
        return self.text

    def steps(self):
        return self.bound * 2**self.bits

    def within(self, form, gain=1, bits=0):
        return replace(self, text=form.format(self), bound=self.bound * gain, bits=self.bits + bits)

    def real(self):
        if not self.is_complex:
            return self
        return Term(f"real({self} * (1 + 2i))", 3 * self.bound, self.bits)

    def whole(self):
        real = self.real()
        return Term(f"mod(floor({real}), 29)" if self.bits else f"mod({real}, 29)", 29)

    def tamed(self, limit=READABLE, may_be_complex=False):
        term = self if may_be_complex else self.real()
        return term if term.steps() <= limit and term.bits <= FINEST else self.whole()


def summed(form, *terms):
    """A form that is no larger than the sum of its terms."""
    return Term(
        form.format(*terms),
        sum(term.bound for term in terms),
        max(term.bits for term in terms),
        any(term.is_complex for term in terms),
    )


def complex_of(real, imaginary):
    return replace(summed("complex({}, {})", real, imaginary), is_complex=True)


def weighted_sum(random, terms):
    weights = [("{}", 1, 0)] * 4 + [("2 * {}", 2, 0), ("3 * {}", 3, 0), ("0.5 * {}", 0.5, 1)]
    form = "{}" + "".join(random.choice([" + {}", " + {}", " - {}"]) for _ in terms[1:])
    return summed(f"({form})", *(term.within(*random.choice(weights)) for term in terms))


def unary(random, term):
    if term.is_complex:
        return term.within(random.choice(["conj({})", "({} * 1i)", "(-{})"]))
    if random.random() < 0.3:
        return summed("({} - {})", term, Term("3", 3))
    forms = [("abs({})",), ("max({}, 0)",), ("(-{})",), ("({} / 2)", 0.5, 1), ("(2 * {})", 2)]
    return term.within(*random.choice(forms))


def pointwise(random, terms):
    """A function of one to three operands that is valid for numbers and for arrays."""
    first, *others = terms
    if not others:
        return unary(random, first)
    if any(term.is_complex for term in terms) or random.random() < 0.5:
        return weighted_sum(random, terms)
    second = others[0] if len(others) == 1 else weighted_sum(random, others)
    if random.random() < 0.3:
        first, second = first.tamed(2**8), second.tamed(2**8)
        return Term(f"({first} .* {second})", first.bound * second.bound, first.bits + second.bits)
    forms = ["max({}, {})", "min({}, {})", "abs({} - {})", "({0} + ({0} > 4) .* {1})"]
    return summed(random.choice(forms), first, second)
