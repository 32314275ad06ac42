// Making, comparing and passing instances.
//
// In a kernel an instance is a value. Host code shares a mutable one, which registers cannot do, so an
// instance that a loop makes may change only while it has one name. A call does not count as a second: the
// variable lends it to the parameter, and takes back what became of it.
#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/sema/fields.h"

namespace qc::lower {
namespace {

using Kind = Symbol::Kind;
using Spec = ast::TypeSpec::Kind;

bool assigns(const ast::Body& body, int slot) {
  return std::ranges::any_of(body, [&](const auto& stmt) {
    return std::ranges::any_of(stmt->targets,
                               [&](const auto& target) {
                                 return target->kind == ast::ExprKind::Name && target->slot == slot;
                               }) ||
           std::ranges::any_of(stmt->bodies, [&](const ast::Body& inner) { return assigns(inner, slot); });
  });
}

// Whether the parameter still names its argument when the call ends, and nothing else does by then.
bool keeps(const ast::Function& function, const ast::Parameter& parameter) {
  return !function.constructs && !assigns(function.body, parameter.slot) &&
         std::ranges::count(function.outputs, parameter.slot, &ast::Parameter::slot) == 0;
}

ir::Values parts_of(const Symbol& instance) {
  ir::Values parts;
  for (const Symbol& member : instance.members)
    for_each_part(member, [&](ir::Value part) { parts.push_back(part); });
  return parts;
}

}  // namespace

Symbol Lowering::make(const ast::Expr& expr) {
  const ast::TypeSpec& element = *expr.made;
  if (expr.made_rank == 0) return blank(element);
  if (expr.operands.empty()) fail("an array needs at least one size");
  std::vector<Symbol> sizes;
  sizes.reserve(expr.operands.size());
  for (const ast::ExprPtr& size : expr.operands) sizes.push_back(evaluate(*size));
  const auto zeros = [&](const ast::TypeSpec& type) {
    return make_array({.rank = expr.made_rank}, type.element_for(scalar_), sizes).value();
  };
  if (element.kind == Spec::Number) return zeros(element);
  if (!ast::lies_in_columns(element)) fail("a kernel cannot make a cell");
  Symbol array{.kind = Kind::Instances, .of_class = element.of_class};
  for (const ast::Class::Column& own : element.of_class->columns) array.members.push_back(zeros(*own.type));
  return array;
}

Symbol Lowering::blank(const ast::TypeSpec& type) {
  const Element zero = Element::of(Number::of_integer(0, type.element_for(scalar_)));
  if (is_held_by_value(type)) return field_of(type, std::vector(std::max(type.length, 1), zero));
  if (type.kind == Spec::String) return {.kind = Kind::String};
  if (type.kind == Spec::Array)
    return arrays.of_items(Shape(std::vector<int64_t>(type.rank, 0)), {}, zero.type);
  if (type.kind == Spec::Any || type.kind == Spec::Function || type.is_reference)
    return {.kind = Kind::Instance, .of_class = &ast::null_class};
  if (type.kind != Spec::Instance) fail("compiled code cannot make an empty {}", type.text);
  Symbol instance{.kind = Kind::Instance, .of_class = type.of_class};
  for (const ast::Parameter& field : type.of_class->fields) instance.members.push_back(blank(field.type));
  return instance;
}

Symbol Lowering::as_field(Symbol value, const ast::TypeSpec& type, const std::string& name) {
  // Whoever else holds a fixed vector, the field gets a copy.
  value.is_named = value.is_named || type.length > 0;
  value = arrays.stored(coerce(std::move(value), type, name));
  value.is_named = false;
  value.lender = -1;
  value.is_copy = false;
  if (is_host_ && type.length == 0 && value.is(Kind::Vector) && !value.items.empty())
    fail("it gives the field `{}` a short vector, which the host would share", name);
  if (type.length == 0) return value;
  std::vector<Element> items;
  items.reserve(type.length);
  for (int i = 0; i < type.length; ++i)
    items.push_back(convert(b, arrays.item(value, ir::integer(i)), type.element_for(scalar_)));
  return field_of(type, items);
}

// From the arguments in the frame.
Symbol Lowering::construct(const ast::Class& of_class) {
  if (of_class.kind == ast::Class::Kind::Dynamic) throw Error({explain_dynamic_class(of_class)});
  Symbol instance{.kind = Kind::Instance, .of_class = &of_class};
  for (const ast::Parameter& field : of_class.fields) instance.members.push_back(frame().slots[field.slot]);
  return instance;
}

std::vector<Element> Lowering::numbers_of(const Symbol& instance) {
  std::vector<Element> numbers;
  for (const ast::Parameter& field : instance.of_class->fields) {
    const Symbol member = held_at(field_in({instance}, field.name));
    const std::vector<Element> own = member.of_class ? numbers_of(member) : member.items;
    numbers.insert(numbers.end(), own.begin(), own.end());
  }
  return numbers;
}

Symbol Lowering::instance_of(const ast::Class& of_class, std::span<const Element> numbers) {
  Symbol instance{.kind = Kind::Instance, .of_class = &of_class};
  for (size_t i = 0; i < of_class.fields.size(); ++i)
    instance.members.push_back(field_of(of_class.fields[i].type, numbers.subspan(of_class.first_columns[i])));
  return instance;
}

Symbol Lowering::field_of(const ast::TypeSpec& type, std::span<const Element> numbers) {
  if (type.of_class) return instance_of(*type.of_class, numbers);
  if (type.length == 0) return Symbol::of(numbers[0]);
  Symbol vector = arrays.of_items({type.length}, {numbers.begin(), numbers.begin() + type.length});
  vector.keeps_type = ir::boolean(true);
  return vector;
}

ir::Value Lowering::are_equal(const Symbol& left, const Symbol& right) {
  const ast::Class* own = left.of_class;
  if (own != right.of_class || own->is_null()) return ir::boolean(own == right.of_class);
  if (left.is(Kind::Record) && right.is(Kind::Record)) return ir::boolean(left.input == right.input);
  if (has_identity(*own) || own->columns.empty() || left.is(Kind::Instances) || right.is(Kind::Instances))
    throw Error({}, fmt::format("compiled code cannot compare {} with another", left.description()),
                "compare their fields");
  const std::vector<Element> first = numbers_of(left);
  const std::vector<Element> second = numbers_of(right);
  ir::Value all = ir::boolean(true);
  for (size_t i = 0; i < first.size(); ++i)
    all = b.both(all, apply(b, Fn::Eq, std::array{first[i], second[i]}, scalar_).real);
  return all;
}

void Lowering::note_other_name(Symbol& instance, int slot) {
  if (!is_host_ || !instance.is(Kind::Instance) || instance.input >= 0 || !has_identity(*instance.of_class))
    return;
  instance.has_other_name = true;
  instance.origins.insert(frames_.size() > 1 ? Origin{Origin::Kind::VariableOfCallee}
                                             : Origin{Origin::Kind::Variable, slot});
}

Symbol Lowering::argument_at(const Place& place) {
  const Symbol& held = place.value;
  const bool is_lent = is_host_ && place.variable && place.route.empty() && held.is(Kind::Instance) &&
                       held.input < 0 && has_identity(*held.of_class);
  Symbol argument = is_lent ? held : value_at(place);
  if (is_lent) argument.lender = place.variable->slot;
  argument.is_copy = argument.is(Kind::Instance) && (place.is_in_columns() || (!is_host_ && place.variable));
  return argument;
}

void Lowering::lend(const ast::Function& function, std::vector<Symbol>& arguments) {
  const std::vector<Symbol> given = arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const int slot = given[i].lender;
    if (slot < 0) continue;
    Symbol& held = frame().slots[slot];
    if (!keeps(function, function.parameters[i]) || std::ranges::count(given, slot, &Symbol::lender) > 1)
      note_other_name(held, slot);
    // A later argument may have changed it.
    arguments[i] = held;
    arguments[i].defined = ir::boolean(true);
    if (held.has_other_name) continue;
    arguments[i].lender = slot;
    held = {.kind = Kind::Conflict, .text = "both an argument and a variable of this function"};
  }
}

void Lowering::take_back(const ast::Function& function, std::span<const Symbol> arguments,
                         std::span<const Symbol> results, Frame& callee_frame) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Symbol& given = arguments[i];
    const ast::Parameter& parameter = function.parameters[i];
    const Symbol& left = callee_frame.slots[parameter.slot];
    if (given.lender >= 0) {
      frame().slots[given.lender] = left;
      continue;
    }
    const bool is_returned = std::ranges::count(results, given.of_class, &Symbol::of_class) > 0;
    if (!given.is_copy || is_returned || parts_of(left) == parts_of(given) || !keeps(function, parameter))
      continue;
    Diagnostic lost = explain_changed_copy(function.name);
    lost.location = b.location;
    lost.is_warning = given.input < 0 || !function.outputs.empty() || function.result;
    if (!lost.is_warning) throw Error({lost});
    inputs.warn(std::move(lost));
  }
}

}  // namespace qc::lower
