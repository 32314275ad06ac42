// Calls of `sum` and the other reductions. The argument stays a term, so its last operations join the fold.
#include "runtime/interp/arrays/reductions.h"

#include "compiler/lower/reductions.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/unwritten.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {

void Interpreter::call_reduction(const Primitive& primitive, size_t first, Location location) {
  const Reduction reduction = *primitive.as<Reduction>();
  const bool picks = reduction == Reduction::Min || reduction == Reduction::Max;
  const bool has_dimension = stack_.size() - first > 1;
  const bool checks = context_.options().check;
  const Value dimension = has_dimension ? force(stack_.back()) : Value();
  stack_.resize(first + 1);
  Operand operand = pop();
  if (checks || has_dimension || (operand.term && picks && is_complex(operand.term->type))) force(operand);

  const std::array arguments{operand.value, dimension};
  const Call call{context_, primitive.name, std::span(arguments).first(1 + has_dimension), 1, location};
  Term items = operand.term ? std::move(*operand.term) : Term::of(call.array(0));
  const HostWork work(HostWork::Kind::Builtin, primitive.name);
  if (checks) require_written(call);
  if (picks && is_complex(items.type)) call.reject(0, "real");

  if (has_dimension) {
    stack_.emplace_back(
        reduce_along(context_, arrays_, reduction, std::move(items), dimension_argument(call, 1), location));
  } else if (reduction == Reduction::Norm && !operand.mask && lower::has_spectral_norm({items.shape()})) {
    const Value matrix[] = {arrays_.array_of(items, location)};
    stack_.emplace_back(context_.call_library("_spectral_norm", matrix, location));
  } else {
    const std::optional<Number> result =
        reduce_all(context_, arrays_, reduction, std::move(items), operand.mask.get(), location);
    if (!result) fail("`{}` of an empty array has no value", primitive.name);
    stack_.emplace_back(*result);
  }
  if (!watches_nan()) return;
  const Value& result = stack_.back().value;
  if (has_dimension)
    return NanCheck::reduction(primitive.name, *call.array(0), dimension_argument(call, 1), *result.array());
  NanCheck::whole(primitive.name, result, [&] { return OperandSummary::of_call(call.arguments); });
}

}  // namespace qc::interp
