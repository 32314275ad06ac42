// Reading and assigning fields, and the elements of what they hold.
#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"
#include "compiler/sema/fields.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using Kind = Symbol::Kind;

[[noreturn]] void refuse_shared_field(const std::string& owner, const std::string& field) {
  throw Error(
      {},
      fmt::format("a kernel cannot change the field `{}` of `{}`, which all its positions share", field,
                  owner),
      fmt::format("write to an array, update an output of the kernel, or change a copy: `own = {}`", owner));
}

}  // namespace

Place Lowering::place_of(const ast::Expr& expr) {
  if (expr.kind != ExprKind::Name && expr.kind != ExprKind::Field && expr.kind != ExprKind::Index)
    return {evaluate_lazily(expr)};
  return at(expr.location, [&]() -> Place {
    if (expr.kind == ExprKind::Name)
      return {.value = variable(expr), .variable = expr.slot < 0 ? nullptr : &expr};
    if (expr.kind == ExprKind::Index) return item_in(place_of(*expr.operands[0]), expr);
    Place field = field_in(place_of(*expr.operands[0]), expr.text);
    expr.declared = field.is_in_columns() ? nullptr : field.type;
    return field;
  });
}

Place Lowering::field_in(Place base, const std::string& name) {
  if (base.value.is(Kind::Record)) return field_in_object(base.value, name);
  if (base.value.is(Kind::Instances) && !base.is_in_columns())
    base = {.value = base.value, .rows = Place::Rows::All};
  const ast::Class* own = base.of_class();
  if (!own)
    fail("{} has no field `{}`",
         base.is_in_columns() ? with_article(base.type->text) : base.value.description(), name);
  const int index = field_index(*own, name);
  base.name = name;
  base.owner = own;
  base.type = &own->fields[index].type;
  if (base.is_in_columns()) {
    base.first_column += own->first_columns[index];
    return base;
  }
  base.route.push_back(index);
  base.has_other_name = base.has_other_name || base.value.has_other_name;
  base.origins.insert(base.value.origins.begin(), base.value.origins.end());
  base.value = members_.of(base.value, index);
  base.value.is_named = is_host_;
  if (!is_host_ && !is_held_by_value(*base.type))
    base.value = coerce(std::move(base.value), *base.type, name);
  return base;
}

Place Lowering::field_in_object(const Symbol& object, const std::string& name) {
  const ast::Class* own = object.of_class;
  const bool is_dynamic = own && own->kind == ast::Class::Kind::Dynamic;
  if (is_dynamic && !is_host_) throw Error({explain_dynamic_class(*own)});
  const int index = !own ? -1 : is_dynamic ? own->find(name) : field_index(*own, name);
  const int input = inputs.inspect({.kind = Path::Kind::Field, .parent = object.input, .name = name});
  Symbol value = members_.read(frame().flag(Frame::Fields), input);
  if (value.is(Kind::Undefined)) fail("there is no `{}` in this object", name);
  return {std::move(value), name, own, index < 0 ? nullptr : &own->fields[index].type, input};
}

Place Lowering::item_in(Place base, const ast::Expr& index) {
  if (base.value.is(Kind::Instances) && !base.is_in_columns()) return element_in(base.value, index);
  if (base.value.is(Kind::Record)) return {cell_item(base.value, index)};
  const bool is_one_column = base.rows == Place::Rows::All && base.type->kind == ast::TypeSpec::Kind::Number;
  return {read_selection(is_one_column          ? column(base, 0)
                         : base.is_in_columns() ? read_columns(base)
                                                : std::move(base.value),
                         index)};
}

Symbol Lowering::cell_item(const Symbol& record, const ast::Expr& index) {
  const Shape extents = inputs.facts(record.input).shape.value_or(Shape());
  if (std::ssize(index.operands) - 1 != std::max(extents.rank, 1))
    fail("compiled code gives a cell one index for each of its dimensions");
  int64_t item = 0;
  for (int d = 0; d < std::max(extents.rank, 1); ++d) {
    const Symbol key = evaluate(*index.operands[d + 1]);
    if (key.is(Kind::String)) return value_at(field_in_object(record, inputs.text(key)));
    const int64_t along =
        inputs.require(as_index(number(key, "the index of a cell")), "the index of a cell").integer;
    if (extents.rank > 0 && (along < 0 || along >= extents[d]))
      fail("an index is outside the cell, whose size is {}", extents.text());
    item = item * extents[d] + along;
  }
  Symbol value = inputs.resolve(
      {Path::Kind::Item, record.input, static_cast<int>(item), nullptr, fmt::format("item{}", item)});
  if (value.is(Kind::Undefined)) fail("the cell has no item {}", item);
  return value;
}

Symbol Lowering::held_at(const Place& place) {
  if (place.is_in_columns()) return read_columns(place);
  return place.type && place.type->length > 0 ? as_field(place.value, *place.type, place.name) : place.value;
}

Symbol Lowering::value_at(const Place& place) {
  Symbol value = held_at(place);
  if (!is_host_ || place.is_in_columns() || !value.is(Kind::Instance) || value.input >= 0 ||
      !has_identity(*value.of_class))
    return value;
  value.has_other_name = value.has_other_name || place.has_other_name;
  value.origins.insert(place.origins.begin(), place.origins.end());
  if (place.variable) {
    note_other_name(value, place.variable->slot);
    note_other_name(in_variable(place), place.variable->slot);
  }
  return value;
}

// The instances on the way are the host's no longer.
Symbol& Lowering::in_variable(const Place& place) {
  Symbol* held = &frame().slots[place.variable->slot];
  *held = resolve(*held);
  for (const int index : place.route) {
    held->input = -1;
    held->members[index] = members_.of(*held, index);
    held = &held->members[index];
  }
  return *held;
}

void Lowering::replace_member(const Place& place, Symbol value) {
  if (!place.variable)
    fail("`{}` is a field of a copy or of the host's, so compiled code cannot change it", place.name);
  const ast::Expr& name = *place.variable;
  if (place.has_other_name) fail("it changes `{}`, an instance that has a second name", name.text);
  check_writable(name);
  const ast::Function& function = frame().function;
  const bool is_given = std::ranges::count(function.captures, name.slot, &ast::Capture::slot) > 0 ||
                        (frames_.size() == 1 && name.slot < std::ssize(function.parameters));
  if (is_given && resolve(frame().slots[name.slot]).input >= 0) refuse_shared_field(name.text, place.name);
  name_parts(b, value, name.text + "." + place.name);
  value.is_named = false;
  in_variable(place) = std::move(value);
}

void Lowering::assign_field(const ast::Expr& target, const ast::Stmt* update, Symbol value) {
  const Place place = place_of(target);
  check_writable(*target.operands[0]);
  if (update) check_writable(target);
  if (target.annotation) value = coerce(std::move(value), *target.annotation, place.name);
  const bool is_by_value = place.is_in_columns() || (place.type && is_held_by_value(*place.type));
  if (update && !is_by_value && place.value.is(Kind::Array)) return update_array(*update, place.value, value);
  if (ast::is_constant(place.owner) && (!update || is_by_value || !place.value.is(Kind::Vector)))
    throw Error({explain_constant_field(*place.owner, place.name)});
  if (place.is_in_columns())
    return write_columns(place, update ? std::optional(update->fn) : std::nullopt, value);
  if (place.input >= 0) return assign_object_field(place, update, value);
  if (update && is_host_ && !is_by_value) fail("it updates `{}`, which may have a second name", place.name);
  if (update) value = binary(update->fn, update->may_be_matrix_product, place.value, value);
  replace_member(place, as_field(std::move(value), *place.type, place.name));
}

void Lowering::assign_object_field(const Place& place, const ast::Stmt* update, const Symbol& value) {
  const int object = inputs.path(place.input).parent;
  if (!is_host_) refuse_shared_field(inputs.name(object), place.name);
  if (place.type && place.type->length > 0) {
    members_.note_change(object);
    if (update) return update_array(*update, place.value, value);
    const std::vector<Element> items = as_field(value, *place.type, place.name).items;
    Symbol vector = place.value;
    for (int i = 0; i < std::ssize(items); ++i)
      arrays.write(vector, {ir::integer(i)}, {place.name}, std::nullopt, items[i]);
    return;
  }
  const bool takes_array = !update && place.type && place.type->kind == ast::TypeSpec::Kind::Number;
  const bool is_value = !update && value.is(Kind::Instance) && value.of_class == place.value.of_class &&
                        !has_identity(*value.of_class);
  if (!is_value && (!place.value.is(Kind::Number) || !(value.is(Kind::Number) || takes_array)))
    fail("it changes `{}`, a field that is not just a number", place.name);
  Symbol result = value;
  if (update && may_have_three_types(std::array{place.value.items[0], value.items[0]}))
    fail("`{}` is a number of three types, depending on the path", place.name);
  if (update && (update->fn == Fn::Add || update->fn == Fn::Sub)) {
    result = Symbol::of(accumulate(b, update->fn, place.value.items[0], value.items[0], scalar_));
  } else if (update) {
    result = binary(update->fn, false, place.value, value);
  }
  if (place.type) result = coerce(std::move(result), *place.type, place.name);
  result.is_named = false;
  members_.write(frame().flag(Frame::Fields), place.input, std::move(result));
}

void Lowering::assign_element(const ast::Expr& target, std::optional<Fn> update, const Symbol& value) {
  const ast::Expr& base = *target.operands[0];
  const Place place = place_of(base);
  check_writable(base);
  if (place.rows == Place::Rows::All) throw Error({explain_lost_column_write(base)});
  const bool is_by_value = place.type && is_held_by_value(*place.type);
  if (ast::is_constant(place.owner) && is_by_value)
    throw Error({explain_constant_field(*place.owner, place.name)});
  if (place.is_in_columns()) return write_vector_items(place, target, update, value);
  if (place.value.is(Kind::Instances)) return write_columns(element_in(place.value, target), update, value);
  if (place.value.is(Kind::Record)) fail("a kernel cannot change the items of a cell");
  if (place.input >= 0 && is_by_value) members_.note_change(inputs.path(place.input).parent);

  Symbol whole = arrays.stored(place.value);
  if (whole.is(Kind::Vector)) whole = arrays.certain(whole);
  write_selection(whole, target, update, value);
  if (whole.is(Kind::Array)) return;
  if (!place.route.empty()) return replace_member(place, as_field(std::move(whole), *place.type, place.name));
  if (base.kind != ExprKind::Name) fail("only a variable's elements can be assigned");
  assign_variable(base, whole);
}

}  // namespace qc::lower
