// Reading elements and slices.
#include "compiler/sema/generics.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/arrays/interpolation.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

std::optional<Type> declared_element(const ast::Expr& base, Type scalar) {
  return declared_rank(base) > 0 ? std::optional(base.declared->element_for(scalar)) : std::nullopt;
}

const Value& item(const Cell& cell, int64_t offset) {
  if (!cell.items[offset].is_defined()) fail("item {} of the cell has no value yet", offset);
  return cell.items[offset];
}

// The characters of a string or the items of a cell.
template <class Sequence>
Sequence pick(const Sequence& all, const Layout& layout) {
  Sequence picked;
  const int last = std::max(layout.shape.rank - 1, 0);
  for_each_row(layout.shape, [&](Position position) {
    for (; position[last] < layout.shape[last]; ++position[last]) {
      const int64_t offset = layout.offset(position);
      if (offset < 0) fail("an index is outside a string or a cell");
      picked.push_back(all[offset]);
    }
  });
  return picked;
}

}  // namespace

bool Interpreter::index(const Expr& expr, Number& out) {
  if (const Value* held = variable(*expr.operands[0])) return index_value(expr, *held, out);
  if (expr.operands[0]->kind != ast::ExprKind::Field)
    return index_value(expr, value_of(*expr.operands[0]), out);
  if (const Value* held = peek(*expr.operands[0])) return index_value(expr, Value(*held), out);
  Place base = locate(*expr.operands[0]);
  if (base.has_no_index && base.type->kind == ast::TypeSpec::Kind::Number)
    return index_value(expr, base.columns()[0], out);
  Operand whole = read(std::move(base));
  return index_value(expr, force(whole), out);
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
    const int64_t offset = plain_offset(expr, cell->shape());
    return offset < 0 ? index_by_stack(expr, base, out) : give_copy(item(*cell, offset), out);
  }
  if (const std::string* text = base.string()) {
    if (std::string_view part; expr.operands.back()->kind == ast::ExprKind::Range && peek_text(expr, part))
      return give(Value::of_string(std::string(part)), out);
    const int64_t offset = plain_offset(expr, flat_shape(*text));
    return offset < 0 ? index_by_stack(expr, base, out) : give_copy(character((*text)[offset]), out);
  }
  if (is_instance_array(base)) return give(read_columns(item_in({base}, expr)), out);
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
    int64_t i = numbers[d].type == Type::I32                               ? numbers[d].integer
                : expr.operands[0]->interpolation() != Interpolation::None ? -1
                                                                           : to_index(numbers[d]);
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
      Term index = term_of(std::move(operand));
      std::optional<Term> range = index.array ? index.as_range() : std::nullopt;
      indices.emplace_back(std::move(range ? *range : index));
    }
  }
  stack_.resize(first);
  return indices;
}

Subject Interpreter::subject(const Expr& base, const Shape& shape) const {
  const bool is_named = base.kind == ast::ExprKind::Name || base.kind == ast::ExprKind::Field;
  return {is_named ? std::string_view(base.text) : "", shape, declared_rank(base), base.mode(),
          base.interpolation()};
}

bool Interpreter::index_by_stack(const Expr& expr, const Value& base, Number& out) {
  at(expr);
  const Expr& name = *expr.operands[0];
  if (base.closure()) {
    const auto& overloads = base.closure()->overloads;
    const bool is_generic = !overloads.empty() && !overloads[0].function->generics.empty();
    throw Error({}, "a function cannot be indexed",
                is_generic ? sema::generic_brackets_fix : "a call takes round brackets");
  }
  if (base.object())
    return give(read({.value = field(expr, base, Use::Read), .type = std::exchange(expr.declared, nullptr)}),
                out);
  if (base.array()) return give(index_array(expr, std::get<ArrayPtr>(base)), out);
  if (base.number()) {
    const auto single = std::make_shared<Array>(base.number()->type, Shape{1});
    single->set(0, *base.number());
    return give(index_array(expr, single), out);
  }
  const Shape shape = base.string() ? flat_shape(*base.string()) : base.cell()->shape();
  const Layout layout = select(subject(name, shape), pop_indices(expr));
  if (base.string()) return give(Value::of_string(pick(*base.string(), layout)), out);
  std::vector<Value> items = pick(base.cell()->items, layout);
  if (layout.shape.rank == 0) return give_copy(item(*base.cell(), layout.base), out);
  return give(Value(std::make_shared<Cell>(Cell{std::move(items), false, cell_extents(layout.shape)})), out);
}

Operand Interpreter::index_array(const Expr& expr, const ArrayPtr& array) {
  const auto as_declared = [&](Term term) {
    if (const auto type = declared_element(*expr.operands[0], scalar_)) term.convert(*type);
    return term;
  };
  if (std::optional<Term> mask = lazy_mask(expr, *array)) {
    stack_.pop_back();
    Operand masked = as_declared(Term::of(array));
    masked.mask = std::make_unique<Term>(std::move(*mask));
    return masked;
  }
  if (std::optional<Term> lookup = lazy_lookup(expr, array)) {
    stack_.pop_back();
    return as_declared(std::move(*lookup));
  }
  const std::vector<Subscript> indices = pop_indices(expr);
  const Subject indexed = subject(*expr.operands[0], array->shape());
  const Type element = declared_element(*expr.operands[0], scalar_).value_or(array->type());
  const bool is_between = lies_between(indexed, indices);
  if (is_between) {
    if (auto lookup = look_up_between(arrays_, scalar_, here(), indexed, array, element, indices))
      return std::move(*lookup);
  }
  Term slice = is_between
                   ? Between(arrays_, scalar_, here(), indexed, indices, element).read([&](Layout tap) {
                       return as_declared(Term::of(array, std::move(tap)));
                     })
                   : as_declared(Term::of(array, select(indexed, indices)));
  if (is_between && watches_nan()) {
    const Value blend =
        slice.shape().rank == 0 ? Value(element_at(slice, {}, scalar_)) : arrays_.array_of(slice, here());
    NanCheck::whole(fmt::format("'{}", interpolation_name(indexed.interpolation)), blend, [&] {
      OperandSummary operands = OperandSummary::of_call(std::array{Value(array)});
      for (const Subscript& place : indices) operands.add(place.value_or(Term{}), scalar_);
      return operands;
    });
  }
  if (slice.shape().rank == 0) return Value(element_at(slice, {}, scalar_));
  if (!is_table_lookup(indexed, indices))
    return is_between ? Operand(Value(arrays_.array_of(slice, here()))) : Operand(std::move(slice));
  const ArrayPtr result = arrays_.materialize(slice, here());
  result->reshape(indices[0]->shape());
  return Value(result);
}

// `table[image]`, where the top operand is large and all inside the table.
std::optional<Term> Interpreter::lazy_lookup(const Expr& expr, const ArrayPtr& array) {
  const Operand& top = stack_.back();
  if (expr.operands.size() != 2 || array->rank() != 1 || top.mask || !(top.term || top.value.array()))
    return std::nullopt;
  if (top.term && top.term->kind == Term::Kind::Range) return std::nullopt;
  if (!arrays_.may_fuse(top.term ? top.term->shape().count() : top.value.array()->count()))
    return std::nullopt;
  Term index = top.term ? *top.term : term_of(top.value);
  if (index.type == Type::Bool || is_complex(index.type) || index.as_range()) return std::nullopt;
  if (is_float(index.type) && expr.operands[0]->interpolation() != Interpolation::None) return std::nullopt;
  if (is_vector(index.shape())) index.reshape({index.shape().count()});
  const bool always_fits = index.type == Type::U8 && array->count() > std::numeric_limits<uint8_t>::max();
  index.convert(Type::I32);
  if (!always_fits) {
    const Term extent = Term::of(Number::of_count(array->count()));
    const Term inside = apply(Fn::And, scalar_, apply(Fn::Ge, scalar_, index, Term::of(Number{})),
                              apply(Fn::Lt, scalar_, index, extent));
    if (!arrays_.fold(Fn::And, inside, nullptr, {}).is_true()) return std::nullopt;
  }
  return Term::lookup(array, std::move(index));
}

}  // namespace qc::interp
