// Assignments and updates of variables, elements, slices and fields.
#include <algorithm>

#include "compiler/sema/fields.h"
#include "runtime/builtins/containers.h"
#include "runtime/interp/arrays/interpolation.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using ast::ExprKind;
using Kind = ast::TypeSpec::Kind;

// The type that an assignment to `target` must give, if any.
const ast::TypeSpec* required_type(const ast::Expr& target) {
  const ast::TypeSpec* type = target.annotation ? &*target.annotation : target.declared;
  return type && type->kind != Kind::Any ? type : nullptr;
}

[[noreturn]] void fail_to_fit(const Shape& value, const Shape& place) {
  throw Error(
      {},
      fmt::format("an array of size {} does not fit in a place of size {}", size_text(value),
                  size_text(place)),
      value.count() == 0 ? "assigning [] deletes nothing: select what stays, as in `x = x[x != 0]`" : "");
}

[[noreturn]] void fail_too_few_results(const ast::Expr& source, size_t targets, size_t results) {
  const std::string callee = source.kind == ExprKind::Call ? source.operands[0]->text : "";
  throw Error(
      {},
      fmt::format("there are {} targets, but only {} result{}", targets, results, results == 1 ? "" : "s"),
      callee == "min" || callee == "max" ? fmt::format("`arg{}(x)` gives the index", callee) : "");
}

// MATLAB makes a variable when a part of it is assigned.
[[noreturn]] void fail_no_whole(const ast::Expr& part, const std::string& maker) {
  const ast::Expr& name = *part.operands[0];
  constexpr std::array arrays{"zeros(n)", "zeros(m, n)", "zeros(m, n, k)", "zeros(sizes)"};
  const size_t indices = std::clamp<size_t>(part.operands.size() - 1, 1, arrays.size());
  throw Error(name.location,
              fmt::format("`{}` has no value yet, so no part of it can be assigned", name.text),
              fmt::format("make it first, as in `{} = {}`", name.text,
                          part.kind == ExprKind::Index ? arrays.at(indices - 1) : maker));
}

[[noreturn]] void fail_to_store_in_copy(const ast::Expr& target) {
  throw Error(target.location, "a slice is a copy, so this assignment would be lost",
              "write all the indices in one pair of brackets, as in `x[i,j]`");
}

// Extents of 1 are ignored in matching the sides of an assignment.
void fit(Term& value, const Shape& place) {
  if (same_but_for_ones(value.shape(), place)) value.reshape(place);
}

Term fitted(Term value, const Shape& place) {
  if (value.shape().count() != 1 && !same_but_for_ones(value.shape(), place))
    fail_to_fit(value.shape(), place);
  fit(value, place);
  return value;
}

}  // namespace

void Interpreter::update(const Stmt& statement) {
  const Expr& target = *statement.targets[0];
  Number number;
  if (!compute(*statement.value, number)) return store(target, &statement);
  if (target.kind == ExprKind::Name && !target.declared) {
    Number* old = std::get_if<Number>(&frame_.slots[target.slot]);
    if (old && !checks_nan_ && try_operator(statement.fn, *old, number, *old)) return;
  }
  store_number(target, number, &statement);
}

// As store(), with shortcuts for the elements and fields of variables.
void Interpreter::store_number(const Expr& target, const Number& number, const Stmt* update) {
  if (target.kind == ExprKind::Name && (!update || variable(target))) {
    return store_number_in(frame_.slots[target.slot], target, number, update);
  }
  const Expr* whole = target.operands.empty() ? nullptr : target.operands[0].get();
  const Value* base = whole ? variable(*whole) : nullptr;
  // A field is held while its indices are computed. One of a class has more rules.
  Value held;
  if (!base && whole && whole->kind == ExprKind::Field) {
    const Value* found = peek(*whole);
    if (found && !(whole->declared && is_held_by_value(*whole->declared))) held = *found;
    if (held.is_defined()) base = &held;
  }
  if (base) {
    check_writable(*whole);
    if (target.kind == ExprKind::Field && !target.annotation && !is_instance_array(*base))
      return store_number_in(field(target, *base, update ? Use::Update : Use::Assign), target, number,
                             update);
    if (base->array() || base->cell()) return store_element(target, *base, number, update);
  }
  stack_.emplace_back(number);
  store(target, update);
}

void Interpreter::store_number_in(Value& place, const Expr& target, const Number& number,
                                  const Stmt* update) {
  const ast::TypeSpec* type = required_type(target);
  if (!update || (place.number() && !(target.declared && target.declared->is_const))) {
    at(target);
    const Number value = update ? calculated(update->fn, *place.number(), number) : number;
    if (!type || (type->kind == Kind::Number && type->element_for(scalar_) == value.type))
      return set_value(place, value);
  }
  stack_.emplace_back(number);
  store_in(place, target, update);
}

void Interpreter::store_element(const Expr& target, const Value& base, const Number& number,
                                const Stmt* update) {
  Array* array = base.array();
  const int64_t offset =
      array ? plain_offset(target, array->shape()) : plain_offset(target, base.cell()->shape());
  if (offset < 0) {
    stack_.emplace(stack_.end() - std::ssize(target.operands) + 1, number);
    return store_by_stack(target, base, update);
  }
  if (!array) return store_number_in(base.cell()->items[offset], target, number, update);
  if (update) at(target);
  const Number value = update ? calculated(update->fn, array->get(offset), number) : number;
  if (value.type == array->type()) return array->set(offset, value);
  if (!array->widens || common_type(value.type, array->type()) == array->type()) {
    return array->set(offset, convert(value, array->type()));
  }
  store_slice(std::get<ArrayPtr>(base), {.base = offset}, Term::of(value), nullptr);
}

void Interpreter::store(const Expr& target, const Stmt* update) {
  if (!target.operands.empty() && target.operands[0]->kind == ExprKind::Name &&
      !variable(*target.operands[0])) {
    const ast::Function& function = *frame_.function;
    const bool is_constructor = std::ranges::any_of(program_.find_function(*function.module, function.name),
                                                    &ast::Function::constructs);
    fail_no_whole(target,
                  is_constructor ? fmt::format("{}({} := ...)", function.name, target.text) : "object()");
  }
  switch (target.kind) {
    case ExprKind::Name:
      if (update && !variable(target)) fail_unknown(target);
      return store_in(frame_.slots[target.slot], target, update);
    case ExprKind::Field: return store_field(target, update);
    case ExprKind::Index: return store_indexed(target, update);
    case ExprKind::Discard: return stack_.pop_back();
    default: fail(target.location, "only a variable, an element or a field can be assigned to");
  }
}

void Interpreter::store_field(const Expr& target, const Stmt* update) {
  const Use use = update ? Use::Update : Use::Assign;
  const Value* held = stack_.back().term ? nullptr : peek(*target.operands[0]);
  if (held && held->is_defined() && !is_instance_array(*held)) {
    check_writable(*target.operands[0]);
    return store_in(field(target, *held, use), target, update);
  }
  Place base = locate(*target.operands[0]);
  check_writable(*target.operands[0]);
  if (base.is_copy && base.value.object()) fail_to_store_in_copy(target);
  if (base.elements || is_instance_array(base.value))
    return store_columns(field_in(std::move(base), target), target, update);
  force(stack_.back());
  store_in(field(target, base.value, use), target, update);
}

void Interpreter::store_indexed(const Expr& target, const Stmt* update) {
  const Expr& name = *target.operands[0];
  if (const Value* held = variable(name); held && held->cell()) {
    check_writable(name);
    return store_in_cell(target, *held, update);
  }
  Place base = locate(name);
  check_writable(name);
  at(target);
  if (base.has_no_index) throw Error({explain_lost_column_write(name)});
  if (base.is_copy || (base.elements && base.of_class())) fail_to_store_in_copy(target);
  if (ast::is_constant(base.owner) && is_held_by_value(*base.type))
    throw Error({explain_constant_field(*base.owner, name.text)});
  if (base.value.cell()) return store_in_cell(target, base.value, update);
  if (!base.elements && is_instance_array(base.value))
    return store_columns(item_in(std::move(base), target), target, update);
  if (!base.elements) {
    push_indices(Exprs(target.operands).subspan(1));
    return store_by_stack(target, base.value, update);
  }
  // The items of a vector lie in several columns.
  Operand whole = read_columns(base);
  if (!force(whole).array()) fail("`{}` is a number, so it takes no index", name.text);
  push_indices(Exprs(target.operands).subspan(1));
  store_by_stack(target, whole.value, update);
  stack_.push_back(std::move(whole));
  store_columns(base, name, nullptr);
}

void Interpreter::store_in(Value& place, const Expr& target, const Stmt* update) {
  at(target);
  // A product might give a fixed vector another length.
  const bool is_product = update && update->may_be_matrix_product && target.kind != ExprKind::Name &&
                          target.declared && target.declared->length > 0;
  if (update && place.array() && !is_product) {
    check_writable(target);
    if (place.array()->count() == 0 && place.array() == unassigned_item(context_).get())
      place = std::make_shared<Array>(scalar_, Shape{0});
    const ArrayPtr array = std::get<ArrayPtr>(place);
    return store_slice(array, Layout::dense(array->shape()), term_of(pop()), update);
  }
  if (update) {
    check_writable(target);
    if (update->fn == Fn::Add && place.string() && stack_.back().value.string()) {
      append_text(place, *stack_.back().value.string());
      return stack_.pop_back();
    }
    stack_.emplace(stack_.end() - 1, place);
    Number number;
    if (apply_to_stack(update->fn, 2, {}, is_product, number)) stack_.emplace_back(number);
  }
  if (!stack_.back().term && !required_type(target)) {
    place = std::move(stack_.back().value);
    return stack_.pop_back();
  }
  Operand operand = pop();
  Value& value = force(operand);
  if (const ast::TypeSpec* type = required_type(target)) conform(value, *type, target.text);
  if (target.kind != ExprKind::Name && target.declared) conform_field(value, *target.declared, target.text);
  place = std::move(value);
}

void Interpreter::store_in_cell(const Expr& target, const Value& base, const Stmt* update) {
  const int64_t offset = plain_offset(target, base.cell()->shape());
  offset < 0 ? store_by_stack(target, base, update) : store_item(target, *base.cell(), offset, update);
}

void Interpreter::store_item(const Expr& target, Cell& cell, int64_t offset, const Stmt* update) {
  cell.is_flat = cell.is_flat && !stack_.back().value.cell();
  store_in(cell.items[offset], target, update);
}

// The indices are on top of the stack, and the value below them.
void Interpreter::store_by_stack(const Expr& target, const Value& base, const Stmt* update) {
  at(target);
  const Expr& name = *target.operands[0];
  if (base.array() && store_masked(target, std::get<ArrayPtr>(base), update)) return;
  if (base.object()) {
    force(stack_.end()[-std::ssize(target.operands)]);  // A value that fails must make no field.
    store_in(field(target, base, update ? Use::Update : Use::Assign), target, update);
    target.declared = nullptr;
    return;
  }
  const std::vector<Subscript> indices = pop_indices(target);
  if (const Array* array = base.array()) {
    const Subject indexed = subject(name, array->shape());
    if (lies_between(indexed, indices)) {
      Between places(arrays_, scalar_, here(), indexed, indices, array->type());
      if (update && update->fn == Fn::Add) {
        const Term value = fitted(term_of(pop()), places.shape());
        return nans_.spread(watches_nan(), base, value,
                            [&] { places.spread(std::get<ArrayPtr>(base), value); });
      }
      places.require_whole();
    }
    const Layout layout = select(indexed, indices);
    return store_slice(std::get<ArrayPtr>(base), layout, term_of(pop()), update);
  }
  if (Cell* cell = base.cell()) {
    const Layout layout = select(subject(name, cell->shape()), indices);
    if (layout.shape.rank > 0) fail("the items of a cell are assigned one at a time");
    if (layout.base < 0) return stack_.pop_back();
    return store_item(target, *cell, layout.base, update);
  }
  if (!base.number()) fail("no part of {} can be assigned", describe(base, scalar_));
  if (select(subject(name, {1}), indices).base < 0) return stack_.pop_back();
  store(name, update);
}

// A column never changes its size, as a whole array may by a matrix product.
void Interpreter::store_column(const Value& column, const Layout& layout, Term value, const Stmt* update) {
  Array& array = *column.array();
  if (layout.shape.rank > 0 || value.kind != Term::Kind::Constant || value.shape().rank > 0)
    return store_slice(std::get<ArrayPtr>(column), layout,
                       fitted(std::move(value), layout.shape.rank > 0 ? layout.shape : Shape{1}), update);
  if (layout.base < 0) return;
  const Number number = update ? calculated(update->fn, array.get(layout.base), value.number) : value.number;
  array.set(layout.base, convert(number, array.type()));
}

void Interpreter::store_slice(const ArrayPtr& array, Layout layout, Term value, const Stmt* update) {
  if (layout.shape.rank == 0) layout.shape.rank = 1;
  if (update) {
    Term old = Term::of(array, layout);
    if (update->may_be_matrix_product && is_matrix_product(old, value)) {
      const bool is_whole = old.is_whole_array();
      const ArrayPtr product = multiplied(old, value);
      if (is_whole && !same_but_for_ones(product->shape(), layout.shape))
        return array->become(std::move(*product));
      value = Term::of(product);
    } else {
      fit(value, layout.shape);
      value = apply(update->fn, scalar_, std::move(old), std::move(value));
      if (watches_nan()) nans_.elements(value);
    }
  }
  arrays_.store(array, layout, fitted(std::move(value), layout.shape), here());
}

void Interpreter::unpack(const Stmt& statement) {
  const size_t count = statement.targets.size();
  const size_t first = stack_.size();
  const Expr& source = *statement.value;
  if (source.kind == ExprKind::Vector && source.operands.size() == count) {
    for (const ast::ExprPtr& item : source.operands) push(*item);
  } else {
    push_results(source, static_cast<int>(count));
  }
  const size_t results = stack_.size() - first;
  Locals values(std::max(count, results));
  for (size_t i = 0; i < results; ++i) values[i] = std::move(force(stack_[first + i]));
  stack_.resize(first);

  at(source);
  if (results == 1 && count > 1 && (values[0].array() || values[0].cell())) {
    const Value whole = std::move(values[0]);
    const int64_t items = whole.cell() ? std::ssize(whole.cell()->items) : whole.array()->count();
    if (items != static_cast<int64_t>(count)) fail("{} items cannot be assigned to {} targets", items, count);
    for (int64_t i = 0; i < items; ++i)
      values[i] = whole.cell() ? whole.cell()->items[i] : Value(whole.array()->get(i));
  } else if (results < count) {
    fail_too_few_results(source, count, results);
  }
  for (size_t i = 0; i < count; ++i) {
    const Expr& target = *statement.targets[i];
    if (values[i].number() && target.kind == ExprKind::Name && !target.annotation) {
      assign_number(target, *values[i].number());
    } else {
      stack_.emplace_back(std::move(values[i]));
      store(target, nullptr);
    }
  }
}

void Interpreter::check_writable(const Expr& name) const {
  if (name.declared && name.declared->is_const)
    fail(name.location, "`{}` is 'const, and cannot be written", name.text);
}

void Interpreter::conform(Value& value, const ast::TypeSpec& type, std::string_view name) {
  const Type element = type.element_for(scalar_);
  if (type.kind == Kind::Number && value.number() && value.number()->type == element) return;
  if (type.kind == Kind::Instance && class_of(value) == type.of_class) return;
  // A result has its rank checked when it is returned.
  const bool may_have_any_rank = type.is_result && type.kind == Kind::Array && type.length == 0 &&
                                 value.array() && (is_complex(element) || !is_complex(value.array()->type()));
  if (!may_have_any_rank && !suits(value, type, scalar_)) fail_to_suit(value, type, name, scalar_);
  if (type.kind == Kind::Number)
    value = convert(value.array() ? value.array()->get(0) : *value.number(), element);
  if (type.kind == Kind::Array && value.number()) {
    Term repeated = Term::of(convert(*value.number(), element));
    repeated.layout.shape = {std::max(type.length, 1)};
    repeated.widens = false;
    value = arrays_.materialize(repeated, here());
  }
  // An array that others hold stays shared; term_of() converts it as it is read.
  if (type.kind != Kind::Array || holders(std::get<ArrayPtr>(value)) > 1) return;
  const bool stays_mask = value.array()->type() == Type::Bool && type.follows_scalar;
  if (value.array()->type() == element || stays_mask) return;
  Term converted = term_of(value);
  converted.convert(element);
  value = arrays_.materialize(converted, here());
}

}  // namespace qc::interp
