#include "compiler/codegen/c/expression.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/c/operands.h"
#include "compiler/codegen/c/spelling.h"
#include "compiler/ir/notation.h"

namespace qc::codegen {
namespace {

using ir::Op;
using ir::notation::mnemonic;
using Rank = Expression::Rank;
using Operands = std::span<const Expression>;

Expression call(std::string_view function, Operands operands, std::string_view first = {}) {
  std::string list(first);
  for (const Expression& operand : operands) list += (list.empty() ? "" : ", ") + operand.text;
  return {fmt::format("{}({})", function, list)};
}

Expression prefix(std::string_view symbol, const Expression& operand) {
  return {fmt::format("{}{}", symbol, operand.within(Rank::Primary)), Rank::Unary};
}

Expression infix(std::string_view symbol, Operands x, Rank rank, Rank left, Rank right) {
  const std::string first = x[0].within(left);
  return {fmt::format("{} {} {}", first, symbol, x[1].within(right)), rank, first.size()};
}
Expression sum(std::string_view symbol, Operands x) {
  return infix(symbol, x, Rank::Sum, Rank::Sum, Rank::Product);
}
Expression product(std::string_view symbol, Operands x) {
  return infix(symbol, x, Rank::Product, Rank::Product, Rank::Unary);
}
Expression comparison(std::string_view symbol, Operands x) {
  return infix(symbol, x, Rank::Comparison, Rank::Sum, Rank::Sum);
}
Expression logical(Rank rank, Operands x) {
  const auto loosest = [&](const Expression& side) { return side.rank == rank ? rank : Rank::Comparison; };
  return infix(rank == Rank::And ? "&&" : "||", x, rank, loosest(x[0]), loosest(x[1]));
}
Expression bitwise(std::string_view symbol, Operands x) {
  return infix(symbol, x, Rank::Loose, Rank::Unary, Rank::Unary);
}

bool may_overflow(Op op, Type type, ir::Interval a, ir::Interval b) {
  if (is_float(type) || is_unsigned(type)) return false;
  const auto overflows =
      op == Op::Add   ? +[](int64_t x, int64_t y, int64_t* z) { return __builtin_add_overflow(x, y, z); }
      : op == Op::Sub ? +[](int64_t x, int64_t y, int64_t* z) { return __builtin_sub_overflow(x, y, z); }
                      : +[](int64_t x, int64_t y, int64_t* z) { return __builtin_mul_overflow(x, y, z); };
  for (const int64_t x : {a.low, a.high}) {
    for (const int64_t y : {b.low, b.high}) {
      int64_t result = 0;
      if (overflows(x, y, &result) || !ir::Interval{result, result}.within(ir::Interval::of(type)))
        return true;
    }
  }
  return false;
}

Expression wrapping(Op op, Type type, Operands x) {
  return call(fmt::format("wrap_{}{}", mnemonic(op), type == Type::I64 ? "64" : ""), x);
}

Expression ring_operation(const ir::Kernel& kernel, const ir::Inst& inst, Operands x) {
  const Type type = inst.result().type;
  if (may_overflow(inst.op, type, kernel.range(inst.operands[0]), kernel.range(inst.operands[1]))) {
    return wrapping(inst.op, type, x);
  }
  if (inst.op == Op::Add && inst.operands[1].is_constant() && x[1].text.starts_with('-')) {
    return sum("-", std::array{x[0], Expression{x[1].text.substr(1), Rank::Unary}});
  }
  return inst.op == Op::Mul ? product("*", x) : sum(inst.op == Op::Add ? "+" : "-", x);
}

Expression offset(const ir::Kernel& kernel, const ir::Inst& inst, Operands x) {
  const Type type = inst.result().type;
  const std::array factors{kernel.range(inst.operands[0]), kernel.range(inst.operands[1])};
  if (!may_overflow(Op::Mul, type, factors[0], factors[1]) &&
      !may_overflow(Op::Add, type, ir::unwrapped_range(Op::Mul, factors), kernel.range(inst.operands[2])))
    return plain_offset(inst, x);
  return wrapping(Op::Add, type, std::array{wrapping(Op::Mul, type, x.first(2)), x[2]});
}

// What stays the same throughout a launch is the limit, and stands on the right.
Expression ordering(const ir::Kernel& kernel, const ir::Inst& inst, Operands x) {
  if (!inside_test(kernel, inst).empty()) return call("inside", x);
  const auto steadiness = [&](ir::Value value) {
    return value.is_constant() ? 2 : kernel.definition(value, Op::Param) ? 1 : 0;
  };
  const bool is_strict = inst.op == Op::Lt;
  if (steadiness(inst.operands[0]) <= steadiness(inst.operands[1]))
    return comparison(is_strict ? "<" : "<=", x);
  return comparison(is_strict ? ">" : ">=", std::array{x[1], x[0]});
}

Expression negation(const ir::Kernel& kernel, ir::Value value, const Expression& x) {
  if (value.type == Type::I32) return call("wrap_neg", std::array{x});
  if (!may_overflow(Op::Sub, value.type, {0, 0}, kernel.range(value))) return prefix("-", x);
  return wrapping(Op::Sub, value.type, std::array{Expression{"0"}, x});
}

Expression division(const ir::Kernel& kernel, const ir::Inst& inst, Operands x) {
  const Type type = inst.result().type;
  const bool is_div = inst.op == Op::Div;
  if (is_float(type)) return is_div ? product("/", x) : call("fmod", x);
  const ir::Value divisor = inst.operands[1];
  // Signed division takes several more instructions, to round negative numbers.
  if (divides_naturals(kernel, inst)) {
    if (!divisor.is_constant() || !std::has_single_bit<uint64_t>(divisor.bits)) {
      return cast("int", product(is_div ? "/" : "%", std::array{cast("uint", x[0]), x[1]}));
    }
    const int64_t operand = is_div ? std::countr_zero<uint64_t>(divisor.bits) : divisor.bits - 1;
    return bitwise(is_div ? ">>" : "&", std::array{x[0], Expression{std::to_string(operand)}});
  }
  if (kernel.range(divisor).low > 0) return plain_division(inst, x);
  return call(is_div ? "safe_div" : "safe_rem", x, register_name(type));
}

Expression conversion(Type from, Type to, Operands x) {
  if (is_float(from) && is_integer(to)) return call(fmt::format("to_{}", register_name(to)), x);
  return cast(register_name(to), x[0]);
}

Expression shift_left(Type type, Operands x) {
  if (is_unsigned(type)) return bitwise("<<", x);
  return cast(register_name(type),
              bitwise("<<", std::array{cast(type == Type::I64 ? "ulong" : "uint", x[0]), x[1]}));
}

Expression boolean_operation(Op op, Operands x) {
  switch (op) {
    case Op::Not: return prefix("!", x[0]);
    case Op::And:
    case Op::Min: return logical(Rank::And, x);
    case Op::Or:
    case Op::Max: return logical(Rank::Or, x);
    default: return comparison("!=", x);
  }
}

}  // namespace

Expression arithmetic(const ir::Kernel& kernel, const ir::Inst& inst, Operands x) {
  const Type type = inst.result().type;
  switch (inst.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return ring_operation(kernel, inst, x);
    case Op::Div:
    case Op::Rem: return division(kernel, inst, x);
    case Op::Neg: return negation(kernel, inst.operands[0], x[0]);
    case Op::Abs:
      if (is_unsigned(type)) return x[0];
      if (type == Type::I64) return call("max", std::array{x[0], negation(kernel, inst.operands[0], x[0])});
      return call(is_float(type) ? "fabs" : "wrap_abs", x);
    case Op::Min:
    case Op::Max:
      if (type == Type::Bool) return boolean_operation(inst.op, x);
      return call((is_float(type) ? "f" : "") + mnemonic(inst.op), x);
    case Op::And:
    case Op::Or:
    case Op::Xor:
      if (type == Type::Bool) return boolean_operation(inst.op, x);
      return bitwise(inst.op == Op::And ? "&" : inst.op == Op::Or ? "|" : "^", x);
    case Op::Not: return type == Type::Bool ? boolean_operation(inst.op, x) : prefix("~", x[0]);
    case Op::Shl: return shift_left(type, x);
    case Op::Shr: return bitwise(">>", x);
    case Op::Eq: return comparison("==", x);
    case Op::Ne: return comparison("!=", x);
    case Op::Lt:
    case Op::Le: return ordering(kernel, inst, x);
    case Op::Select: return choice(x[0], x[1], x[2]);
    case Op::Offset: return offset(kernel, inst, x);
    case Op::Convert: return conversion(inst.operands[0].type, type, x);
    case Op::Bitcast: return call(fmt::format("as_{}", register_name(type)), x);
    default: return call(mnemonic(inst.op), x);
  }
}

Expression cast(std::string_view type, const Expression& operand) {
  return {fmt::format("({}){}", type, operand.within(Rank::Unary)), Rank::Unary};
}

Expression constant_expression(ir::Value constant) {
  std::string text = literal(constant);
  const Rank rank = text.starts_with('-') || text.starts_with("(double)") ? Rank::Unary : Rank::Primary;
  return {std::move(text), rank};
}

Expression constant_division(const Expression& dividend, ir::Value divisor) {
  const float reciprocal = 1 / static_cast<float>(divisor.number().real);
  return {fmt::format("divide_by({}, {}, {})", dividend.text, literal(divisor),
                      literal(ir::real(reciprocal, Type::F32)))};
}

Expression choice(const Expression& condition, const Expression& then, const Expression& otherwise) {
  return {fmt::format("{} ? {} : {}", condition.within(Rank::Or), then.within(Rank::Sum),
                      otherwise.within(Rank::Sum)),
          Rank::Loose};
}

Expression negated(const Expression& condition) { return prefix("!", condition); }

bool divides_naturals(const ir::Kernel& kernel, const ir::Inst& inst) {
  return (inst.op == Op::Div || inst.op == Op::Rem) && inst.result().type == Type::I32 &&
         kernel.range(inst.operands[0]).low >= 0 && kernel.range(inst.operands[1]).low > 0;
}

Expression plain_division(const ir::Inst& inst, Operands operands) {
  return product(inst.op == Op::Div ? "/" : "%", operands);
}

Expression plain_offset(const ir::Inst& inst, Operands operands) {
  const Expression start = inst.operands[0].is(1) ? operands[1] : product("*", operands);
  return inst.operands[2].is(0) ? start : sum("+", std::array{start, operands[2]});
}

std::string assignment(std::string_view target, const Expression& value) {
  const bool updates = (value.rank == Rank::Sum || value.rank == Rank::Product) &&
                       value.left_length == target.size() && value.text.starts_with(target);
  if (!updates) return fmt::format("{} = {}", target, value.text);
  return fmt::format("{} {}= {}", target, value.text[target.size() + 1],
                     value.text.substr(target.size() + 3));
}

}  // namespace qc::codegen
