// Ranges, and vector and cell literals.
#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

// Items of one size are stacked. Numbers beside vectors are joined, as in `[size(x), 3]`.
Shape literal_shape(std::span<const Term> items) {
  const auto is_number = [](const Term& item) { return item.shape().rank == 0; };
  const auto is_flat = [](const Term& item) { return is_vector(item.shape()); };
  const auto is_empty = [](const Term& item) { return item.shape() == Shape{0}; };
  const bool joins =
      std::ranges::any_of(items, is_number) || (items.size() > 1 && std::ranges::any_of(items, is_empty));
  if (items.empty() || (joins && std::ranges::all_of(items, is_flat))) {
    int64_t count = 0;
    for (const Term& item : items) count += item.shape().count();
    return {count};
  }
  const Shape& first = items[0].shape();
  for (const Term& item : items) {
    if (item.shape() == first || (first.rank == 1 && is_flat(item) && item.shape().count() == first[0]))
      continue;
    throw Error({},
                fmt::format("the rows of an array have one size, not {} and {}", size_text(first),
                            size_text(item.shape())),
                "horzcat and vertcat join arrays");
  }
  std::vector<int64_t> extents{std::ssize(items)};
  extents.insert(extents.end(), first.extents.begin(), first.extents.begin() + first.rank);
  return Shape(extents);
}

}  // namespace

Interpreter::Range Interpreter::range(const Expr& expr) {
  std::array<Number, 3> parts{Number{}, Number{}, Number::of_integer(1)};
  Type type = Type::I32;
  for (size_t i = 0; i < expr.operands.size(); ++i) {
    if (!compute(*expr.operands[i], parts[i])) {
      fail(expr.operands[i]->location, "a range is made of numbers, not of {}",
           describe(force(stack_.back()), scalar_));
    }
    type = common_type(type, parts[i].type);
  }
  at(expr);
  const auto& [first, last, step] = parts;
  if (is_complex(type)) fail("a range is made of real numbers");
  if (!step.is_true()) fail("the step of a range cannot be 0");
  if (type == Type::I32 && step.integer == 1) {
    return {Number::of_integer(first.integer), Number::of_integer(1),
            std::max<int64_t>(0, last.integer - first.integer + 1)};
  }
  if (type == Type::U32) type = Type::I64;  // The step may be negative.
  return {convert(first, type), convert(step, type), lower::range_length(first, step, last)};
}

Operand Interpreter::vector_literal(const Expr& expr) {
  const size_t first = stack_.size();
  for (const ast::ExprPtr& item : expr.operands) push(*item);
  at(expr);
  if (expr.operands.size() == 1 && expr.operands[0]->kind == ast::ExprKind::Range) return pop();

  std::vector<Term> items;
  items.reserve(expr.operands.size());
  for (Operand& operand : std::span(stack_).subspan(first)) {
    if (!operand.is_numeric()) {
      throw Error({}, fmt::format("an array holds numbers, not {}", describe(operand.value, scalar_)),
                  "a cell holds any values: `1, \"a\"'; `+` joins strings");
    }
    items.push_back(term_of(std::move(operand)));
  }
  stack_.resize(first);

  Type type = items.empty() ? scalar_ : items[0].type == Type::Bool ? Type::I32 : items[0].type;
  for (const Term& item : items) type = item.type == type ? type : common_type(type, item.type);
  auto array = std::make_shared<Array>(type, literal_shape(items));
  int64_t offset = 0;
  for (Term& item : items) {
    Layout place = Layout::dense(item.shape());
    place.base = offset;
    offset += item.shape().count();
    if (item.kind == Term::Kind::Constant) {
      array->set(place.base, convert(item.number, type));
    } else {
      arrays_.store(array, place, std::move(item), expr.location);
    }
  }
  array->widens = true;
  return Value(std::move(array));
}

Value Interpreter::cell_literal(const Expr& expr) {
  auto cell = std::make_shared<Cell>();
  for (const ast::ExprPtr& item : expr.operands) cell->items.push_back(value_of(*item));
  return cell;
}

}  // namespace qc::interp
