#include "runtime/interp/arrays/term.h"

#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "compiler/support/error.h"

namespace qc::interp {
namespace {

// For each new dimension the old one that it was, or -1.
using Sources = std::array<int, max_rank>;

void rearrange(Term& term, const Sources& sources, int rank) {
  if (term.kind == Term::Kind::Constant) return;
  Layout moved{.base = term.layout.base};
  moved.shape.rank = rank;
  for (int d = 0; d < rank; ++d) {
    if (sources[d] < 0) continue;
    moved.shape.extents[d] = term.shape()[sources[d]];
    moved.axes[d] = std::move(term.layout.axes[sources[d]]);
  }
  term.layout = std::move(moved);
  for (Term& operand : term.operands) rearrange(operand, sources, rank);
}

// Beside a mat a vec is a row, unless the mat is a column of its own length.
void orient_vectors(std::vector<Term>& operands) {
  const auto higher = std::ranges::find_if(operands, [](const Term& t) { return t.shape().rank > 1; });
  if (higher == operands.end()) return;
  const Shape beside = higher->shape();
  for (Term& operand : operands) {
    if (operand.shape().rank != 1) continue;
    const Shape column{operand.shape()[0], 1};
    operand.reshape(beside == column ? column : Shape{1, column[0]});
  }
}

bool is_row_for_channels(const Shape& row, const Shape& image) {
  return image.rank == 3 && row == Shape{1, image[2]};
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = a.rank >= b.rank ? a : b;
  for (int d = 0; d < max_rank; ++d) {
    if (a[d] != b[d] && a[d] != 1 && b[d] != 1) {
      throw Error({}, fmt::format("the sizes {} and {} do not match", size_text(a), size_text(b)),
                  is_row_for_channels(a, b) || is_row_for_channels(b, a)
                      ? "for a value in each channel, write `reshape(v, 1, 1, [])`"
                      : "in each dimension the extents must be equal, or one of them 1");
    }
    result.extents[d] = a[d] == 1 ? b[d] : a[d];
  }
  return result;
}

}  // namespace

Term Term::of(const Number& number) { return {.type = number.type, .number = number}; }

Term Term::of(ArrayPtr array) {
  Layout layout = Layout::dense(array->shape());
  return of(std::move(array), std::move(layout));
}

Term Term::of(ArrayPtr array, Layout layout) {
  Term term{
      .kind = Kind::Elements, .type = array->type(), .widens = array->widens, .layout = std::move(layout)};
  term.array = std::move(array);
  return term;
}

Term Term::lookup(ArrayPtr array, Term index) {
  Term term = of(std::move(array), {index.shape()});
  term.kind = Kind::Lookup;
  term.operands.push_back(std::move(index));
  return term;
}

Term Term::range(const Number& first, const Number& step, int64_t count) {
  const Array checks_the_size(first.type, {count});
  return {.kind = Kind::Range,
          .type = first.type,
          .layout = Layout::dense({count}),
          .number = first,
          .step = step};
}

Term Term::apply(Fn fn, std::vector<Term> operands, Type scalar) {
  orient_vectors(operands);
  Term result{.kind = Kind::Apply, .fn = fn, .widens = fn < Fn::ToInt};
  std::array<Type, 3> types{};
  for (size_t i = 0; i < operands.size(); ++i) {
    result.layout.shape = broadcast(result.shape(), operands[i].shape());
    result.widens = result.widens && operands[i].widens;
    types.at(i) = operands[i].type;
  }
  result.type = lower::result_type(fn, std::span(types).first(operands.size()), scalar);
  result.widens = result.widens || result.type == Type::Bool;
  result.operands = std::move(operands);
  return result;
}

int Term::node_count() const {
  int count = 0;
  walk([&](const Term&) { ++count; });
  return count;
}

bool Term::operator==(const Term& other) const {
  const auto key = [](const Term& t) {
    return std::tie(t.kind, t.type, t.fn, t.layout, t.number.integer, t.number.imag, t.step.integer, t.array,
                    t.operands);
  };
  return key(*this) == key(other);
}

void Term::convert(Type to) {
  if (type == to) return;
  if (kind == Kind::Constant) {
    *this = of(lower::convert(number, to));
    return;
  }
  Term converted{.kind = Kind::Convert, .type = to, .widens = false, .layout = {shape()}};
  converted.operands.push_back(std::move(*this));
  *this = std::move(converted);
}

void Term::reshape(const Shape& to) {
  if (shape() == to) return;
  Sources sources{-1, -1, -1, -1};
  int old = 0;
  for (int d = 0; d < to.rank; ++d) {
    if (to[d] == 1) continue;
    while (shape()[old] == 1) ++old;
    sources[d] = old++;
  }
  rearrange(*this, sources, to.rank);
}

std::string size_text(const Shape& shape) { return (shape.rank < 2 ? Shape{1, shape[0]} : shape).text(); }

}  // namespace qc::interp
