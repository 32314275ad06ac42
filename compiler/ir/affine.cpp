#include "compiler/ir/affine.h"

#include <algorithm>

namespace qc::ir {
namespace {

// Deeper sums stay opaque, which bounds the work on long chains.
constexpr int max_expansions = 32;

int64_t multiply_add(Type type, int64_t a, int64_t b, int64_t c) {
  const uint64_t bits = static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c);
  return type == Type::I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

void expand(const Kernel& kernel, Value value, int64_t factor, Affine& sum, int& budget) {
  const Inst* inst = --budget > 0 ? kernel.definition(value) : nullptr;
  const int64_t negated = multiply_add(sum.type, factor, -1, 0);
  if (inst && (inst->op == Op::Add || inst->op == Op::Sub)) {
    expand(kernel, inst->operands[1], inst->op == Op::Add ? factor : negated, sum, budget);
    expand(kernel, inst->operands[0], factor, sum, budget);
  } else if (inst && inst->op == Op::Neg) {
    expand(kernel, inst->operands[0], negated, sum, budget);
  } else if (inst && inst->op == Op::Mul && inst->operands[1].is_constant()) {
    expand(kernel, inst->operands[0], multiply_add(sum.type, factor, inst->operands[1].bits, 0), sum, budget);
  } else {
    sum.add(value, factor);
  }
}

}  // namespace

Affine Affine::of(const Kernel& kernel, Value value) {
  Affine sum{value.type};
  int budget = max_expansions;
  expand(kernel, value, 1, sum, budget);
  return sum;
}

void Affine::add(const Affine& other, int64_t factor) {
  constant = multiply_add(type, other.constant, factor, constant);
  for (const Term& term : other.terms) add(term.value, multiply_add(type, term.coefficient, factor, 0));
}

void Affine::add(Value value, int64_t coefficient) {
  if (value.is_constant()) {
    constant = multiply_add(type, value.bits, coefficient, constant);
    return;
  }
  auto term = std::find_if(terms.begin(), terms.end(), [&](const Term& t) { return t.value.id >= value.id; });
  if (term == terms.end() || term->value != value) term = terms.insert(term, {value, 0});
  term->coefficient = multiply_add(type, coefficient, 1, term->coefficient);
  if (term->coefficient == 0) terms.erase(term);
}

int64_t Affine::coefficient(Value value) const {
  for (const Term& term : terms) {
    if (term.value == value) return term.coefficient;
  }
  return 0;
}

std::optional<Affine> combine(int64_t a, const Affine& x, int64_t b, const Affine& y, int64_t constant) {
  using Wide = __int128;
  const auto fits = [](Wide value) { return value < (Wide{1} << 60) && value > -(Wide{1} << 60); };
  const Wide total = Wide{a} * x.constant + Wide{b} * y.constant + constant;
  if (!fits(total)) return std::nullopt;
  Affine sum = Affine::of_constant(static_cast<int64_t>(total));
  auto left = x.terms.begin();
  auto right = y.terms.begin();
  while (left != x.terms.end() || right != y.terms.end()) {
    const bool left_is_next =
        right == y.terms.end() || (left != x.terms.end() && left->value.id < right->value.id);
    const Value value = left_is_next ? left->value : right->value;
    Wide coefficient = left_is_next ? 0 : Wide{b} * (right++)->coefficient;
    if (left != x.terms.end() && left->value.id == value.id) coefficient += Wide{a} * (left++)->coefficient;
    if (!fits(coefficient)) return std::nullopt;
    if (coefficient != 0) sum.terms.push_back({value, static_cast<int64_t>(coefficient)});
  }
  return sum;
}

Affine difference(const Kernel& kernel, Value a, Value b) {
  Affine result = Affine::of(kernel, a);
  result.add(Affine::of(kernel, b), -1);
  return result;
}

}  // namespace qc::ir
