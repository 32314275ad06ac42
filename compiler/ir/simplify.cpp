// The builder's algebra. Every rule is exact: none reassociates floats or ignores NaN, -0 or overflow.
#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/builder.h"
#include "compiler/ir/whole_floats.h"

namespace qc::ir {
namespace {

constexpr size_t max_terms = 10;

bool commutes(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::Min || op == Op::Max || op == Op::And || op == Op::Or ||
         op == Op::Xor || op == Op::Eq || op == Op::Ne;
}

bool has_linear_form(Value value) {
  return value.lanes == 1 && (value.type == Type::I32 || value.type == Type::I64);
}

Value fold(Op op, Type type, std::initializer_list<Value> operands) {
  std::array<Number, 3> numbers;
  size_t count = 0;
  for (const Value& operand : operands) {
    if (!operand) break;
    if (!operand.is_constant()) return {};
    numbers[count++] = operand.number();
  }
  Value result = constant(evaluate(op, type, std::span(numbers).first(count)));
  result.lanes = operands.begin()->lanes;
  return result;
}

// k*(e % c) + k*c*(e / c) is k*e: this turns pixel and channel back into one position in the row.
void rejoin_quotients(const Kernel& kernel, Affine& linear) {
  for (const auto [remainder, factor] : linear.terms) {
    const Inst* rem = kernel.definition(remainder, Op::Rem);
    if (!rem || !kernel.range(rem->operands[1]).within(1, 1 << 20) || !rem->operands[1].is_constant())
      continue;
    for (const auto [quotient, multiple] : linear.terms) {
      const Inst* div = kernel.definition(quotient, Op::Div);
      if (!div || div->operands != rem->operands || multiple % rem->operands[1].bits != 0) continue;
      if (multiple / rem->operands[1].bits != factor) continue;
      std::erase_if(linear.terms, [&](const Affine::Term& term) {
        return term.value == rem->result() || term.value == div->result();
      });
      linear.add(Affine::of(kernel, rem->operands[0]), factor);
      return rejoin_quotients(kernel, linear);
    }
  }
}

// (n*q + r) / n is q + r / n, if neither q nor r is negative and nothing wraps. This takes apart a counter
// that was put together from those of a nest.
Value divide_sum(Builder& b, Op op, Value dividend, int64_t divisor) {
  Affine rest = Affine::of(b.kernel(), dividend);
  Affine whole{dividend.type};
  __int128 greatest = rest.constant;
  for (const auto& [value, coefficient] : Affine(rest).terms) {
    if (coefficient < 0 || b.kernel().range(value).low < 0 || greatest > Interval{}.high) return {};
    greatest += __int128{coefficient} * b.kernel().range(value).high;
    if (coefficient % divisor != 0) continue;
    whole.add(value, coefficient / divisor);
    rest.add(value, -coefficient);
  }
  if (whole.is_constant() || rest.constant < 0 || greatest > Interval::of(dividend.type).high) return {};
  whole.constant = rest.constant / divisor;
  rest.constant %= divisor;
  const Value part = b.op(op, b.sum(rest), integer(divisor, dividend.type));
  return op == Op::Div ? b.add(b.sum(whole), part) : part;
}

}  // namespace

Value Builder::sum(const Affine& linear) {
  Affine ordered = linear;
  rejoin_quotients(kernel_, ordered);
  // Outer terms come first, so that their partial sum leaves the loops.
  std::stable_sort(
      ordered.terms.begin(), ordered.terms.end(),
      [&](const Affine::Term& a, const Affine::Term& b) { return depth(a.value) < depth(b.value); });
  const Type type = linear.type;
  Value total;
  if (adds_before_subtracting && !ordered.is_constant()) {
    std::ranges::stable_partition(ordered.terms,
                                  [](const Affine::Term& term) { return term.coefficient > 0; });
    if (ordered.terms.front().coefficient < 0 && ordered.constant != 0)
      total = integer(std::exchange(ordered.constant, 0), type);
  }
  for (const auto [value, coefficient] : ordered.terms) {
    const bool subtracts = total && coefficient < 0 && coefficient != Interval::of(type).low;
    const int64_t factor = subtracts ? -coefficient : coefficient;
    const Value term = factor == 1    ? value
                       : factor == -1 ? pure(Op::Neg, type, 1, {value})
                                      : pure(Op::Mul, type, 1, {value, integer(factor, type)});
    total = total ? pure(subtracts ? Op::Sub : Op::Add, type, 1, {total, term}) : term;
  }
  const Value last = integer(ordered.constant, type);
  return !total ? last : last.is(0) ? total : pure(Op::Add, type, 1, {total, last});
}

Value Builder::op(Op op, Value a, Value b, Value c) {
  if (op == Op::Permute || op == Op::Compress) return pure(op, a.type, a.lanes, {a, b});
  if (op == Op::Any || op == Op::Extract || op == Op::Least) {
    if (const Inst* spread = kernel_.definition(a, Op::Broadcast)) return spread->operands[0];
    if (a.is_constant()) return constant(a.number());
    return a.lanes == 1 ? a : pure(op, a.type, 1, b ? Values{a, b} : Values{a});
  }
  const int lanes = std::max({a.lanes, b.lanes, c.lanes});
  for (Value* operand : {&a, &b, &c}) {
    if (*operand) *operand = broadcast(*operand, lanes);
  }
  const Type type = is_comparison(op) ? Type::Bool : op == Op::Select ? b.type : a.type;
  if (const Value folded = fold(op, type, {a, b, c})) return folded;
  const bool is_unordered_product = op == Op::Mul && is_integer(type) && !b.is_constant() && a.id > b.id;
  if ((commutes(op) && a.is_constant()) || is_unordered_product) std::swap(a, b);
  if (const Value simpler = simplify(op, a, b, c)) return broadcast(simpler, lanes);
  return pure(op, type, lanes, c ? Values{a, b, c} : b ? Values{a, b} : Values{a});
}

Value Builder::simplify(Op op, Value a, Value b, Value c) {
  if (op == Op::Select) {
    if (a.is_constant() || b == c) return a.is(0) ? c : b;
    if (b.type == Type::Bool && c.is(0)) return both(a, b);
    if (b.type == Type::Bool && b.is(1)) return this->op(Op::Or, a, c);
    if (b.type == Type::Bool && b.is(0)) return both(this->op(Op::Not, a), c);
    const Inst* negation = kernel_.definition(a, Op::Not);
    return negation ? select(negation->operands[0], c, b) : Value{};
  }
  if (is_float(a.type)) return simplify_float(op, a, b);
  if (is_comparison(op)) return simplify_comparison(op, a, b);
  if (op == Op::Offset) return a.is(0) ? c : b.is(1) ? add(a, c) : Value{};
  if (has_linear_form(a) &&
      (op == Op::Add || op == Op::Sub || op == Op::Neg || (op == Op::Mul && b.is_constant()))) {
    Affine linear{a.type};
    linear.add(Affine::of(kernel_, a), op == Op::Mul ? b.bits : op == Op::Neg ? -1 : 1);
    if (op == Op::Add || op == Op::Sub) linear.add(Affine::of(kernel_, b), op == Op::Add ? 1 : -1);
    return linear.terms.size() <= max_terms ? sum(linear) : Value{};
  }
  if (has_linear_form(a) && (op == Op::Div || op == Op::Rem) && b.is_constant() && b.bits > 1) {
    if (const Value divided = divide_sum(*this, op, a, b.bits)) return divided;
  }
  const Interval left = kernel_.range(a);
  const Interval right = b ? kernel_.range(b) : Interval{};
  const bool all_set = b.is(a.type == Type::Bool ? 1 : -1);
  const bool below_divisor = left.low >= 0 && left.high < right.low;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Shr: return b.is(0) ? a : Value{};
    case Op::Xor: return b.is(0) ? a : a == b && a.lanes == 1 ? zero(a.type) : Value{};
    case Op::Shl:
      return b.is_constant() && b.bits >= 0 && b.bits < 31 ? mul(a, int64_t{1} << b.bits) : Value{};
    case Op::Mul: return b.is(1) ? a : Value{};
    case Op::Div: return b.is(1) ? a : below_divisor ? zero(a.type) : Value{};
    case Op::Rem: return b.is(1) ? zero(a.type) : below_divisor ? a : Value{};
    case Op::Abs: return left.low >= 0 || is_unsigned(a.type) ? a : Value{};
    case Op::Min: return a == b || left.high <= right.low ? a : right.high <= left.low ? b : Value{};
    case Op::Max: return a == b || left.low >= right.high ? a : right.low >= left.high ? b : Value{};
    case Op::And: return a == b || all_set ? a : b.is(0) ? b : Value{};
    case Op::Or: return a == b || b.is(0) ? a : all_set ? b : Value{};
    case Op::Not: {
      const Inst* negation = kernel_.definition(a, Op::Not);
      return negation ? negation->operands[0] : Value{};
    }
    default: return {};
  }
}

Value Builder::simplify_comparison(Op op, Value a, Value b) {
  if (a == b) return boolean(op == Op::Eq || op == Op::Le);
  if (const auto answer = decide(op, kernel_.range(a), kernel_.range(b))) return boolean(*answer);
  const Inst* conversion = kernel_.definition(a, Op::Convert);
  if (conversion && conversion->operands[0].type == Type::Bool && b.is(0) && (op == Op::Eq || op == Op::Ne)) {
    return op == Op::Ne ? conversion->operands[0] : this->op(Op::Not, conversion->operands[0]);
  }
  return {};
}

Value Builder::simplify_float(Op op, Value a, Value b) {
  if (b.is_constant() && (op == Op::Mul || op == Op::Div)) {
    const double factor = b.number().real;
    int exponent = 0;
    if (factor == 1) return a;
    if (op == Op::Div && std::abs(std::frexp(factor, &exponent)) == 0.5 && std::abs(exponent) < 100) {
      return mul(a, real(1 / factor, a.type));
    }
  }
  if (op == Op::Add && b == real(-0.0, a.type)) return a;
  // Adding 0 changes only -0, which no square is.
  const Inst* product =
      op == Op::Add && b.is_constant() && b.bits == 0 ? kernel_.definition(a, Op::Mul) : nullptr;
  if (product && product->operands[0] == product->operands[1]) return a;
  return by_way_of_ints(*this, op, a, b);
}

Value Builder::convert(Value value, Type type) {
  if (value.type == type) return value;
  if (const Value folded = fold(Op::Convert, type, {value})) return folded;
  if (is_float(value.type)) {
    if (const Value converted = converted_by_way_of_int(*this, value, type)) return converted;
  } else if (const Inst* inner = kernel_.definition(value, Op::Convert)) {
    const Value original = inner->operands[0];
    const bool was_exact = is_integer(original.type) && byte_size(original.type) < 8 &&
                           value.type != Type::U64 &&
                           kernel_.range(original).within(Interval::of(value.type));
    if (was_exact) return convert(original, type);
  }
  return pure(Op::Convert, type, value.lanes, {value});
}

Value Builder::bitcast(Value value, Type type) {
  if (value.type == type) return value;
  const Value folded = fold(Op::Bitcast, type, {value});
  return folded ? folded : pure(Op::Bitcast, type, value.lanes, {value});
}

}  // namespace qc::ir
