// Evaluates the condition of an `assert` part by part, each once, and keeps the parts that are to blame.
#include "runtime/interp/assertions.h"

#include <algorithm>

#include "compiler/analysis/race.h"
#include "compiler/support/comparison_text.h"
#include "runtime/builtins/truth.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using ast::ExprKind;

constexpr int64_t longest_shown_vector = 8;
constexpr size_t longest_shown_text = 200;

bool is_all(const Value& value, bool truth) {
  if (value.number()) return value.number()->is_true() == truth;
  return !value.array() || !has_element(*value.array(), !truth);
}

std::string brief(const Value& value, Type scalar) {
  if (value.number()) return exact_text(*value.number());
  if (const Array* array = value.array();
      array && (array->rank() > 1 || array->count() > longest_shown_vector))
    return describe(value, scalar);
  const std::string text = value.string() ? '"' + *value.string() + '"' : display(value);
  return text.size() <= longest_shown_text ? text : describe(value, scalar);
}

// A single is shown as the double that it is compared as, or `0.1 == 0.1` might be false.
std::string numbers_text(Fn fn, Number left, Number right) {
  if (is_float(left.type) && is_float(right.type) && left.type != right.type)
    left.type = right.type = Type::F64;
  return fmt::format("{}{}{}", exact_text(left), comparison_text(fn), exact_text(right));
}

std::string elements_text(const Finding& finding, int64_t offset, Type scalar) {
  std::vector<Term> sides;
  sides.reserve(finding.compared.size());
  for (const Value& side : finding.compared)
    sides.push_back(side.number() ? Term::of(*side.number()) : Term::of(std::get<ArrayPtr>(side)));
  const Term both = Term::apply(finding.part->fn, std::move(sides), scalar);
  const Position position = analysis::unflatten(offset, both.shape());
  return numbers_text(both.fn, element_at(both.operands[0], position, scalar),
                      element_at(both.operands[1], position, scalar));
}

}  // namespace

std::string finding_text(const Finding& finding, const Value& whole, Type scalar) {
  const std::vector<Value>& sides = finding.compared;
  Array* result = finding.result.array();
  if (sides.empty() && !result) return {};
  const std::string subject = sides.empty() ? brief(finding.result, scalar)
                              : sides[0].number() && sides[1].number()
                                  ? numbers_text(finding.part->fn, *sides[0].number(), *sides[1].number())
                                  : fmt::format("{}{}{}", brief(sides[0], scalar),
                                                comparison_text(finding.part->fn), brief(sides[1], scalar));
  std::string verdict = fmt::format("{} is {}", subject, !finding.wanted);
  if (!result) return verdict;

  // In `x < 0 || x > 9`, an element is to blame only where the other side does not make up for it.
  Array* excuses = whole.array() && whole.array()->shape() == result->shape() ? whole.array() : nullptr;
  int64_t count = 0, first = 0;
  for (int64_t i = 0; i < result->count(); ++i) {
    if (result->get(i).is_true() == finding.wanted || (excuses && excuses->get(i).is_true())) continue;
    if (count++ == 0) first = i;
  }
  if (count == 0) return {};
  const Position position = analysis::unflatten(first, result->shape());
  return fmt::format("{} for {} of {} elements, first at {}{}", verdict, count, result->count(),
                     Shape(std::span(position).first(result->rank())).text(),
                     sides.empty() ? "" : ": " + elements_text(finding, first, scalar));
}

// Whether it is `all(x)` or `any(x)`, with the library's meaning.
bool Interpreter::is_quantifier(const Expr& expr) {
  if (expr.kind != ExprKind::Call || expr.operands.size() != 2 || has_labels(expr)) return false;
  const Expr& callee = *expr.operands[0];
  return callee.kind == ExprKind::Name && (callee.text == "all" || callee.text == "any") &&
         !variable(callee) && !expr.operands[1]->annotation &&
         !meaning(*frame_.function->module, callee.text).primitives.empty();
}

Value Interpreter::judge(const Expr& part, bool wanted, std::vector<Finding>& findings) {
  const size_t known = findings.size();
  const auto apply = [&](std::span<const Value> operands) -> Value {
    for (const Value& operand : operands) stack_.emplace_back(operand);
    at(part);
    Number number;
    if (apply_to_stack(part.fn, operands.size(), part.operands, false, number)) return number;
    Operand top = pop();
    return force(top);
  };
  const bool is_binary = part.kind == ExprKind::Binary;
  Value result;
  if (is_binary && (part.fn == Fn::And || part.fn == Fn::Or)) {
    const Value left = judge(*part.operands[0], wanted, findings);
    const bool decides = left.number() && left.number()->is_true() == (part.fn == Fn::Or);
    result = decides ? Number::of_integer(part.fn == Fn::Or, Type::Bool)
                     : apply(std::array{left, judge(*part.operands[1], wanted, findings)});
  } else if (part.kind == ExprKind::Unary && part.fn == Fn::Not) {
    result = apply(std::array{judge(*part.operands[0], !wanted, findings)});
  } else if (is_quantifier(part)) {
    stack_.emplace_back(judge(*part.operands[1], wanted, findings));
    at(part);
    call_value(lookup(*part.operands[0]), stack_.size() - 1, 1, part.location);
    result = pop().value;
  } else if (is_binary && !comparison_text(part.fn).empty()) {
    const std::array sides{value_of(*part.operands[0]), value_of(*part.operands[1])};
    Number number;
    const bool is_plain = sides[0].number() && sides[1].number() &&
                          try_operator(part.fn, *sides[0].number(), *sides[1].number(), number);
    result = is_plain ? number : apply(sides);
    if (!is_all(result, wanted)) findings.push_back({&part, wanted, result, {sides[0], sides[1]}});
  } else {
    result = value_of(part);
    if (!is_all(result, wanted)) findings.push_back({&part, wanted, result});
  }
  if (findings.size() > known && is_all(result, wanted)) findings.resize(known);
  return result;
}

void Interpreter::call_assert(const Expr& call, const Builtin& builtin) {
  const Expr& condition = *call.operands[1];
  const size_t first = stack_.size();
  std::vector<Finding> findings;
  const Value whole = judge(condition, true, findings);
  stack_.emplace_back(whole);
  push_arguments(Exprs(call.operands).subspan(2));
  at(call);
  try {
    call_builtin(builtin, first, 0, call.location);
  } catch (Error& error) {
    // They are notes, because `catch` gets the message, and programs compare that.
    for (const Finding& finding : findings) {
      const Location place = finding.part == &condition ? Location{} : finding.part->location;
      if (std::string text = finding_text(finding, whole, scalar_); !text.empty())
        error.first().notes.push_back({place, std::move(text)});
    }
    throw;
  }
}

}  // namespace qc::interp
