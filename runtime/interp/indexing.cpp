// Reading elements, slices and fields.
#include "compiler/support/spelling.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/types.h"

namespace qc::interp {
namespace {

std::optional<Type> declared_element(const ast::Expr& base, Type scalar) {
  const bool is_declared = base.declared && base.declared->kind == ast::TypeSpec::Kind::Array;
  return is_declared ? std::optional(base.declared->element_for(scalar)) : std::nullopt;
}

const Value& item(const Cell& cell, int64_t offset) {
  if (!cell.items[offset].is_defined()) fail("item {} of the cell has no value yet", offset);
  return cell.items[offset];
}

// The characters of a string or the items of a cell.
template <class Sequence>
Sequence pick(const Sequence& all, const Layout& layout) {
  Sequence picked;
  for (int64_t i = 0; i < layout.shape.count(); ++i) {
    const int64_t offset = layout.offset(layout.shape[0] == 1 ? Position{0, i} : Position{i});
    if (offset < 0) fail("an index is outside a string or a cell");
    picked.push_back(all[offset]);
  }
  return picked;
}

}  // namespace

bool Interpreter::index(const Expr& expr, Number& out) {
  if (const Value* held = variable(*expr.operands[0])) return index_value(expr, *held, out);
  return index_value(expr, value_of(*expr.operands[0]), out);
}

bool Interpreter::index_value(const Expr& expr, const Value& base, Number& out) {
  if (Array* array = base.array()) {
    const int64_t offset = plain_offset(expr, array->shape());
    if (offset < 0) return index_by_stack(expr, base, out);
    set_number(out, array->get(offset));
    const std::optional<Type> type = declared_element(*expr.operands[0], scalar_);
    return !type || *type == out.type || set_number(out, convert(out, *type));
  }
  if (const Cell* cell = base.cell()) {
    const int64_t offset = plain_offset(expr, flat_shape(cell->items));
    return offset < 0 ? index_by_stack(expr, base, out) : give_copy(item(*cell, offset), out);
  }
  if (const std::string* text = base.string()) {
    const int64_t offset = plain_offset(expr, flat_shape(*text));
    return offset < 0 ? index_by_stack(expr, base, out) : give(Value::of_string({(*text)[offset]}), out);
  }
  push_indices(Exprs(expr.operands).subspan(1));
  return index_by_stack(expr, base, out);
}

int64_t Interpreter::plain_offset(const Expr& expr, const Shape& shape) {
  const Exprs indices = Exprs(expr.operands).subspan(1);
  if (indices.size() != static_cast<size_t>(shape.rank)) {
    push_indices(indices);
    return -1;
  }
  std::array<Number, max_rank> numbers;
  if (!compute_all(indices, numbers.data())) return -1;
  at(expr);
  int64_t offset = 0;
  for (size_t d = 0; d < indices.size(); ++d) {
    int64_t i = numbers[d].type == Type::I32 ? numbers[d].integer : to_index(numbers[d]);
    const int64_t extent = shape.extents[d];
    if (i < 0 || i >= extent) {
      for (const Number& number : std::span(numbers).first(indices.size())) stack_.emplace_back(number);
      return -1;
    }
    offset = offset * extent + i;
  }
  return offset;
}

void Interpreter::push_indices(Exprs indices) {
  for (const ast::ExprPtr& index : indices) {
    if (index->kind == ast::ExprKind::Colon) {
      stack_.emplace_back();
    } else {
      push(*index);
    }
  }
}

std::vector<Subscript> Interpreter::pop_indices(const Expr& expr) {
  const size_t first = stack_.size() - (expr.operands.size() - 1);
  std::vector<Subscript> indices;
  indices.reserve(stack_.size() - first);
  for (Operand& operand : std::span(stack_).subspan(first)) {
    if (!operand.term && !operand.value.is_defined()) {
      indices.emplace_back();
    } else if (!operand.is_numeric()) {
      fail("an index is a number, a range or a vector, not {}", describe(operand.value, scalar_));
    } else {
      if (operand.term && operand.term->kind != Term::Kind::Range) force(operand);
      indices.emplace_back(term_of(std::move(operand)));
    }
  }
  stack_.resize(first);
  return indices;
}

Subject Interpreter::subject(const Expr& base, const Shape& shape) const {
  const bool is_named = base.kind == ast::ExprKind::Name || base.kind == ast::ExprKind::Field;
  const bool is_declared = declared_element(base, scalar_).has_value();
  return {is_named ? std::string_view(base.text) : "", shape, is_declared ? base.declared->rank : 0,
          base.mode()};
}

bool Interpreter::index_by_stack(const Expr& expr, const Value& base, Number& out) {
  at(expr);
  const Expr& name = *expr.operands[0];
  if (base.closure()) {
    throw Error({}, fmt::format("`{}` is a function, and cannot be indexed", base.closure()->name),
                "a call takes round brackets");
  }
  if (base.object()) throw Error({}, "an object cannot be indexed", "its fields are read as `o.name`");
  std::vector<Subscript> indices = pop_indices(expr);
  if (base.string()) {
    const Layout layout = select(subject(name, flat_shape(*base.string())), indices);
    return give(Value::of_string(pick(*base.string(), layout)), out);
  }
  if (base.cell()) {
    const Layout layout = select(subject(name, flat_shape(base.cell()->items)), indices);
    std::vector<Value> items = pick(base.cell()->items, layout);
    if (layout.shape.rank == 0) return give_copy(item(*base.cell(), layout.base), out);
    return give(Value(std::make_shared<Cell>(Cell{std::move(items)})), out);
  }
  if (base.array()) return give(index_array(expr, std::get<ArrayPtr>(base), std::move(indices)), out);
  const auto single = std::make_shared<Array>(base.number()->type, Shape{1});
  single->set(0, *base.number());
  return give(index_array(expr, single, std::move(indices)), out);
}

Operand Interpreter::index_array(const Expr& expr, const ArrayPtr& array, std::vector<Subscript> indices) {
  const Subject indexed = subject(*expr.operands[0], array->shape());
  Term slice = Term::of(array, select(indexed, indices));
  if (const auto type = declared_element(*expr.operands[0], scalar_)) slice.convert(*type);
  if (slice.shape().rank == 0) return Value(element_at(slice, {}, scalar_));
  if (indices.size() > 1 || !indices[0] || !is_table_lookup(indexed, *indices[0])) return slice;
  const ArrayPtr result = arrays_.materialize(slice, here());
  result->reshape(indices[0]->shape());
  return Value(result);
}

Value& Interpreter::field(const Expr& expr, const Value& base, bool creates) {
  at(expr);
  Object* object = base.object();
  if (!object) fail("only an object has fields, and this is {}", describe(base, scalar_));
  if (creates) return object->fields[expr.text];
  const auto found = object->fields.find(expr.text);
  if (found != object->fields.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : object->fields) names.push_back(entry.first);
  throw Error({}, fmt::format("the object has no field `{}`", expr.text), did_you_mean(expr.text, names));
}

}  // namespace qc::interp
