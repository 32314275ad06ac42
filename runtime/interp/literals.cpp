// Ranges, and vector and cell literals.
#include <algorithm>

#include "compiler/lower/arithmetic.h"
#include "runtime/builtins/make.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {

Interpreter::Range Interpreter::range(const Expr& expr) {
  std::array<Number, 3> parts{Number{}, Number{}, Number::of_integer(1)};
  for (size_t i = 0; i < expr.operands.size(); ++i) {
    if (!compute(*expr.operands[i], parts[i])) {
      fail(expr.operands[i]->location, "a range is made of numbers, not of {}",
           describe(force(stack_.back()), scalar_));
    }
  }
  at(expr);
  const auto& [first, last, step] = parts;
  const Type type = range_type(std::array{first.type, last.type, step.type});
  if (!step.is_true()) fail("the step of a range cannot be 0");
  if (type == Type::I32 && step.integer == 1) {
    return {Number::of_integer(first.integer), Number::of_integer(1),
            std::max<int64_t>(0, last.integer - first.integer + 1)};
  }
  return {convert(first, type), convert(step, type), lower::range_length(first, step, last)};
}

Value Interpreter::vector_of_numbers(size_t first) {
  const std::span items = std::span(stack_).subspan(first);
  std::vector<Type> types(items.size());
  std::ranges::transform(items, types.begin(), [](const Operand& item) { return item.value.number()->type; });
  auto array = std::make_shared<Array>(literal_type(types, scalar_), Shape{std::ssize(items)});
  for (int64_t i = 0; i < array->count(); ++i)
    array->set(i, convert(*items[i].value.number(), array->type()));
  array->widens = true;
  stack_.resize(first);
  return array;
}

Operand Interpreter::vector_literal(const Expr& expr) {
  const size_t first = stack_.size();
  for (const ast::ExprPtr& item : expr.operands) push(*item);
  at(expr);
  if (expr.operands.size() == 1 && expr.operands[0]->kind == ast::ExprKind::Range) return pop();
  const auto is_number = [](const Operand& operand) { return !operand.term && operand.value.number(); };
  if (!expr.operands.empty() && std::ranges::all_of(std::span(stack_).subspan(first), is_number))
    return vector_of_numbers(first);

  std::vector<Term> items;
  items.reserve(expr.operands.size());
  std::vector<Shape> shapes(expr.operands.size());
  std::vector<Type> types(expr.operands.size());
  for (Operand& operand : std::span(stack_).subspan(first)) {
    if (!operand.is_numeric()) {
      throw Error({}, fmt::format("an array holds numbers, not {}", describe(operand.value, scalar_)),
                  "a cell holds any values: `1, \"a\"'; `+` joins strings");
    }
    items.push_back(term_of(std::move(operand)));
  }
  stack_.resize(first);

  std::ranges::transform(items, shapes.begin(), &Term::shape);
  std::ranges::transform(items, types.begin(), &Term::type);
  const Type type = literal_type(types, scalar_);
  auto array = std::make_shared<Array>(type, literal_shape(shapes));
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
  cell->items.reserve(expr.operands.size());
  for (const ast::ExprPtr& item : expr.operands) cell->items.push_back(value_of(*item));
  return cell;
}

Value Interpreter::make(const Expr& expr) {
  if (expr.made_rank == 0) return blank(*expr.made, scalar_);
  const Value sizes = cell_literal(expr);
  at(expr);
  const Call call{context_, array_kind(expr.made_rank), sizes.cell()->items, 1, expr.location};
  const HostWork work(HostWork::Kind::Builtin, call.name);
  return array_of_blanks(call, expr.made_rank, *expr.made);
}

}  // namespace qc::interp
