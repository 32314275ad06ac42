#include "compiler/ir/linear.h"

#include <algorithm>

namespace qc::ir {
namespace {

// Deeper sums stay opaque, which bounds the work on long chains.
constexpr int max_expansions = 32;

int64_t multiply_add(Type type, int64_t a, int64_t b, int64_t c) {
  const uint64_t bits = static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c);
  return type == Type::I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

void expand(const Kernel& kernel, Value value, int64_t factor, Linear& sum, int& budget) {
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

Linear Linear::of(const Kernel& kernel, Value value) {
  Linear sum{value.type};
  int budget = max_expansions;
  expand(kernel, value, 1, sum, budget);
  return sum;
}

void Linear::add(const Linear& other, int64_t factor) {
  constant = multiply_add(type, other.constant, factor, constant);
  for (const Term& term : other.terms) add(term.value, multiply_add(type, term.coefficient, factor, 0));
}

void Linear::add(Value value, int64_t coefficient) {
  if (value.is_constant()) {
    constant = multiply_add(type, value.bits, coefficient, constant);
    return;
  }
  auto term = std::find_if(terms.begin(), terms.end(), [&](const Term& t) { return t.value.id >= value.id; });
  if (term == terms.end() || term->value != value) term = terms.insert(term, {value, 0});
  term->coefficient = multiply_add(type, coefficient, 1, term->coefficient);
  if (term->coefficient == 0) terms.erase(term);
}

int64_t Linear::coefficient(Value value) const {
  for (const Term& term : terms) {
    if (term.value == value) return term.coefficient;
  }
  return 0;
}

}  // namespace qc::ir
