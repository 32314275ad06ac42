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

Term Term::apply(Fn fn, std::vector<Term> operands, Type scalar, bool* has_vec_as_column) {
  std::array<Shape, 3> shapes;
  std::ranges::transform(operands, shapes.begin(), &Term::shape);
  const Broadcast lined_up = broadcast(std::span(shapes).first(operands.size()));
  if (has_vec_as_column) *has_vec_as_column = lined_up.has_vec_as_column;
  Term result{.kind = Kind::Apply, .fn = fn, .widens = !lower::is_conversion(fn), .layout = {lined_up.shape}};
  std::array<Type, 3> types{};
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i].reshape(lined_up.operands.at(i));
    result.widens = result.widens && operands[i].widens;
    types.at(i) = operands[i].type;
  }
  result.type = lower::result_type(fn, std::span(types).first(operands.size()), scalar);
  result.widens = result.widens || result.type == Type::Bool;
  result.operands = std::move(operands);
  return result;
}

std::optional<Term> Term::as_range() const {
  if (type != Type::I32 || shape().rank != 1 || shape()[0] <= max_rank) return std::nullopt;
  if (kind == Kind::Range && layout == Layout::dense(shape())) return *this;
  if (!is_whole_array() || array->step() == 0) return std::nullopt;
  Term items = range(array->get(0), Number::of_integer(array->step()), shape()[0]);
  items.widens = widens;
  return items;
}

std::optional<Term> Term::apply_to_range(Fn fn, std::span<const Term> operands) {
  if (fn != Fn::Add && fn != Fn::Sub && fn != Fn::Mul && fn != Fn::Neg) return std::nullopt;
  const bool is_first = operands.front().shape().rank > 0;
  const Term minus_one = of(Number::of_integer(-1));
  const Term& other = fn == Fn::Neg ? minus_one : is_first ? operands.back() : operands.front();
  if (other.kind != Kind::Constant || other.type != Type::I32 || other.shape().rank > 0) return std::nullopt;
  std::optional<Term> items = (is_first ? operands.front() : operands.back()).as_range();
  if (!items) return std::nullopt;

  const bool stretches = fn == Fn::Mul || fn == Fn::Neg;
  const int64_t factor = stretches ? other.number.integer : fn == Fn::Sub && !is_first ? -1 : 1;
  const int64_t shift = stretches                   ? 0
                        : fn == Fn::Sub && is_first ? -other.number.integer
                                                    : other.number.integer;
  const int64_t first = items->number.integer;
  const int64_t last = first + (items->shape()[0] - 1) * items->step.integer;
  const std::array results{first * factor + shift, last * factor + shift, items->step.integer * factor};
  // Items that wrap are no longer evenly spaced.
  if (factor == 0 ||
      std::ranges::any_of(results, [](int64_t value) { return value != static_cast<int32_t>(value); }))
    return std::nullopt;
  items->number = Number::of_integer(results.front());
  items->step = Number::of_integer(results.back());
  items->widens = items->widens && other.widens;
  return items;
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
  Sources sources;
  sources.fill(-1);
  int old = 0;
  for (int d = 0; d < to.rank; ++d) {
    if (to[d] == 1) continue;
    while (shape()[old] == 1) ++old;
    sources[d] = old++;
  }
  rearrange(*this, sources, to.rank);
}

}  // namespace qc::interp
