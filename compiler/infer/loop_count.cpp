#include "compiler/infer/loop_count.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/analysis/bounds.h"
#include "compiler/ir/views.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

Count constant(int64_t number) { return {.size = {number}}; }

std::optional<Count> count_of(analysis::Bounds& bounds, const ir::Affine& form);

// The length of a range with a step is `last < first ? 0 : (last - first) / step + 1`.
std::optional<Count> stepped_count(analysis::Bounds& bounds, const ir::SelectOp& length) {
  const ir::Inst* is_empty = bounds.kernel.definition(length.condition(), Op::Lt);
  const ir::Affine full = bounds.form(length.side(false));
  if (!is_empty || !length.side(true).is(0) || full.terms.size() != 1) return std::nullopt;
  const ir::Inst* steps = bounds.kernel.definition(full.terms[0].value, Op::Div);
  if (!steps || full.constant != 1 || full.terms[0].coefficient != 1 || !steps->operands[1].is_constant())
    return std::nullopt;
  const int64_t step = steps->operands[1].bits;
  std::optional<ir::Affine> span = bounds.difference(is_empty->operands[0], is_empty->operands[1]);
  if (!span || span != ir::combine(step < 0 ? -1 : 1, bounds.form(steps->operands[0]), 0, {}))
    return std::nullopt;
  span->constant += std::abs(step);
  const std::optional<Count> reach = count_of(bounds, *span);
  if (!reach) return std::nullopt;
  return Count{Op::Max, {}, {constant(0), {Op::Div, {}, {*reach, constant(std::abs(step))}}}};
}

std::optional<Count> count_of(analysis::Bounds& bounds, Value value) {
  const ir::Inst* inst = is_integer(value.type) ? bounds.kernel.definition(value) : nullptr;
  if (inst && inst->op == Op::Param) return Count{.size = {1, inst->param()}};
  if (!inst) return std::nullopt;
  if (inst->op == Op::Select) return stepped_count(bounds, {*inst});
  std::vector<Count> operands;
  for (const Value operand : inst->operands) {
    const std::optional<Count> count =
        is_integer(operand.type) ? count_of(bounds, bounds.form(operand)) : std::nullopt;
    if (!count) return std::nullopt;
    operands.push_back(*count);
  }
  constexpr std::array plain{Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Min, Op::Max};
  if (std::ranges::count(plain, inst->op) == 0) return std::nullopt;
  return Count{inst->op, {}, std::move(operands)};
}

std::optional<Count> count_of(analysis::Bounds& bounds, const ir::Affine& form) {
  std::vector<std::pair<bool, Count>> terms;  // Whether it is subtracted.
  for (const auto& [value, coefficient] : form.terms) {
    // Hosts count in 64 bits, and a grid is too small to wrap.
    if (const ir::Inst* cast = bounds.kernel.definition(value, Op::Convert);
        cast && cast->operands[0].type == Type::I64) {
      const std::optional<ir::Affine> change = bounds.difference(cast->operands[0], value);
      const std::optional<ir::Affine> plain =
          change ? ir::combine(1, form, coefficient, *change) : std::nullopt;
      return plain ? count_of(bounds, *plain) : std::nullopt;
    }
    const std::optional<Count> term = count_of(bounds, value);
    if (!term) return std::nullopt;
    const int64_t factor = std::abs(coefficient);
    terms.emplace_back(coefficient < 0, factor == 1 ? *term : Count{Op::Mul, {}, {constant(factor), *term}});
  }
  if (form.constant != 0) terms.emplace_back(form.constant < 0, constant(std::abs(form.constant)));
  std::ranges::stable_sort(terms, {}, &std::pair<bool, Count>::first);
  if (terms.empty() || terms[0].first) terms.insert(terms.begin(), {false, constant(0)});
  Count sum = terms[0].second;
  for (const auto& [is_subtracted, term] : std::span(terms).subspan(1))
    sum = {is_subtracted ? Op::Sub : Op::Add, {}, {sum, term}};
  return sum;
}

}  // namespace

std::optional<Count> count_of(analysis::Bounds& bounds, const ir::Inst& loop) {
  std::optional<ir::Affine> span = bounds.difference(ir::ForOp(loop).last(), ir::ForOp(loop).first());
  if (!span) return std::nullopt;
  ++span->constant;
  return count_of(bounds, *span);
}

void note_params(const Count& count, std::set<int>& params) {
  params.insert(count.size.param);
  for (const Count& operand : count.operands) note_params(operand, params);
}

std::string count_text(const Count& count, std::span<const std::string> names, std::string_view prefix) {
  if (count.operands.empty())
    return count.size.is_constant() ? std::to_string(count.size.factor) : names[count.size.param];
  const auto is_sum = [](const Count& part) { return part.op == Op::Add || part.op == Op::Sub; };
  std::array texts{count_text(count.operands[0], names, prefix),
                   count_text(count.operands[1], names, prefix)};
  if (count.op == Op::Min || count.op == Op::Max)
    return fmt::format("{}{}({})", prefix, count_sign(count.op), fmt::join(texts, ", "));
  for (int side = 0; side < 2; ++side) {
    const Count& part = count.operands[side];
    const bool is_product = part.op == Op::Mul || part.op == Op::Div;
    if (is_sum(count) ? side == 1 && is_sum(part) : is_sum(part) || (side == 1 && is_product))
      texts[side] = "(" + texts[side] + ")";
  }
  return fmt::format("{} {} {}", texts[0], count_sign(count.op), texts[1]);
}

std::string_view count_sign(Op op) {
  return op == Op::Add   ? "+"
         : op == Op::Sub ? "-"
         : op == Op::Mul ? "*"
         : op == Op::Div ? "/"
         : op == Op::Min ? "min"
                         : "max";
}

}  // namespace qc::lower
