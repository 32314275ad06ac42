// The fields of objects and instances, and the places that chains of fields and indices name.
#include "compiler/sema/fields.h"

#include <set>

#include "compiler/support/spelling.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using ast::ExprKind;

bool have_equal_elements(Array& a, Array& b, Type scalar) {
  bool are_same = visible_shape(a.shape()) == visible_shape(b.shape());
  for (int64_t i = 0; are_same && i < a.count(); ++i)
    are_same = evaluate(Fn::Eq, a.get(i), b.get(i), scalar).is_true();
  return are_same;
}

Value own_vector(Array& given, Type element) {
  auto vector = std::make_shared<Array>(element, Shape{given.count()});
  for (int64_t i = 0; i < given.count(); ++i) vector->set(i, convert(given.get(i), element));
  return vector;
}

}  // namespace

// Strings and instances that cannot change are equal if what they hold is. Other values only equal
// themselves.
bool are_equal(const Value& a, const Value& b, Type scalar) {
  if (a.string() && b.string()) return *a.string() == *b.string();
  if (a.index() != b.index()) return false;
  if (!is_constant(class_of(a)))
    return a.cell() == b.cell() && a.object() == b.object() && a.closure() == b.closure();
  std::vector<std::pair<const Value*, const Value*>> pending{{&a, &b}};
  std::set<std::pair<const Object*, const Object*>> met;  // a shared part is compared once
  for (bool are_same = true; are_same;) {
    if (pending.empty()) return true;
    const auto [one, other] = pending.back();
    pending.pop_back();
    if (one->number() && other->number()) {
      are_same = evaluate(Fn::Eq, *one->number(), *other->number(), scalar).is_true();
    } else if (one->array() && other->array()) {
      are_same = have_equal_elements(*one->array(), *other->array(), scalar);
    } else if (!is_constant(class_of(*one))) {
      are_same = are_equal(*one, *other, scalar);
    } else if ((are_same = class_of(*one) == class_of(*other))) {
      if (one != &a && !met.emplace(one->object(), other->object()).second) continue;
      for (const auto& [name, field] : one->object()->fields)
        pending.emplace_back(&field, &other->object()->fields.at(name));
    }
  }
  return false;
}

// Of `base.name`, or of `base[name]`, whose indices are on top of the stack. It sets the expression's
// `declared`.
Value& Interpreter::field(const Expr& expr, const Value& base, Use use) {
  at(expr);
  Object* object = base.object();
  if (!object) {
    const bool holds_instances =
        base.cell() && !base.cell()->items.empty() && class_of(base.cell()->items[0]);
    throw Error(
        {}, fmt::format("only an object has fields, and this is {}", describe(base, scalar_)),
        holds_instances
            ? "index it first; an array of a class that has more than numbers and fixed vectors is a cell"
            : "");
  }
  const bool is_indexed = expr.kind == ExprKind::Index;
  const ast::Class* own = object->of_class;
  const bool may_be_refused = use != Use::Read && ast::is_constant(own);
  if (Value* found = is_indexed || may_be_refused ? nullptr : peek_field(expr, base)) return *found;
  if (is_indexed && (expr.operands.size() != 2 || !stack_.back().value.string())) {
    if (own) fail("{} cannot be indexed", describe(base, scalar_));
    throw Error({}, "an object is indexed by one string, the name of a field",
                R"(write `o.name` or `o["any name"]`; `fieldnames(o)` lists the names)");
  }
  const std::string name = is_indexed ? *pop().value.string() : expr.text;
  const bool is_open = !own || (own->kind == ast::Class::Kind::Dynamic && own->find(name) < 0);
  set_declared(expr, is_open ? nullptr : &own->fields[field_index(*own, name)].type);
  if (may_be_refused &&
      (use == Use::Assign || is_held_by_value(*expr.declared) || !object->fields[name].array()))
    throw Error({explain_constant_field(*own, name)});
  if (use == Use::Assign || object->fields.contains(name)) return object->fields[name];
  throw Error({}, fmt::format("the object has no field `{}`", name),
              did_you_mean(name, object->fields.names()));
}

void Interpreter::change_declared(const Expr& field, const ast::TypeSpec* type) {
  const auto is_it = [&](const auto& change) { return change.first == &field; };
  if (!calls_.empty() && std::ranges::none_of(std::span(changes_).subspan(frame_.first_change), is_it))
    changes_.emplace_back(&field, field.declared);
  field.declared = type;
}

void Interpreter::restore_declared(size_t count) {
  for (; changes_.size() > count; changes_.pop_back())
    changes_.back().first->declared = changes_.back().second;
}

bool Interpreter::give_field(const Expr& expr, Number& out) {
  const Value* held = peek(expr);
  if (held && !(expr.declared && expr.declared->length > 0)) return give_copy(*held, out);
  return give(read(locate(expr)), out);
}

Interpreter::Place Interpreter::locate(const Expr& expr) {
  if (expr.kind == ExprKind::Field) return field_in(locate(*expr.operands[0]), expr);
  if (expr.kind == ExprKind::Index) return item_in(locate(*expr.operands[0]), expr);
  push(expr);
  Operand whole = pop();
  const bool is_copy = whole.term != nullptr;
  return {std::move(force(whole)), is_copy};
}

Interpreter::Place Interpreter::field_in(Place base, const Expr& expr) {
  if (!base.elements && !is_instance_array(base.value)) {
    const Value& held = field(expr, base.value, Use::Read);
    return {held, base.is_copy, expr.declared ? class_of(base.value) : nullptr, expr.declared};
  }
  at(expr);
  if (!base.elements)
    base = {
        .value = base.value, .elements = Layout::dense(base.value.object()->shape()), .has_no_index = true};
  base.owner = base.of_class();
  if (!base.owner) fail("only an object has fields, and this is {}", with_article(base.type->text));
  const int index = field_index(*base.owner, expr.text);
  base.type = &base.owner->fields[index].type;
  base.first_column += base.owner->first_columns[index];
  set_declared(expr, nullptr);
  return base;
}

Interpreter::Place Interpreter::item_in(Place base, const Expr& expr) {
  if (!base.elements && is_instance_array(base.value)) {
    const Shape shape = base.value.object()->shape();
    const int64_t offset = plain_offset(expr, shape);
    at(expr);
    return {.value = std::move(base.value),
            .elements = offset >= 0 ? Layout{.base = offset}
                                    : select(subject(*expr.operands[0], shape), pop_indices(expr))};
  }
  const bool is_of_copy = base.elements || base.is_copy;
  Operand whole = base.elements ? read_columns(base) : std::move(base.value);
  if (Number number; index_value(expr, force(whole), number)) return {number, is_of_copy};
  Operand item = pop();
  const bool is_copy = is_of_copy || item.term;
  return {std::move(force(item)), is_copy};
}

// A fixed vector belongs to its instance, so whoever reads it gets a copy.
Operand Interpreter::read(Place place) {
  if (place.elements) return read_columns(place);
  if (!place.type || place.type->length == 0) return std::move(place.value);
  return own_vector(*place.value.array(), place.value.array()->type());
}

void Interpreter::conform_field(Value& value, const ast::TypeSpec& type, std::string_view name) {
  if (type.kind != ast::TypeSpec::Kind::Any) conform(value, type, name);
  if (type.length > 0) value = own_vector(*value.array(), type.element_for(scalar_));
}

// From the arguments in the frame.
Value Interpreter::construct(const ast::Function& constructor) {
  const std::span fields(frame_.slots, constructor.parameters.size());
  for (const ast::Parameter& field : constructor.parameters)
    conform_field(fields[field.slot], field.type, field.name);
  return make_instance(*constructor.constructs, fields);
}

}  // namespace qc::interp
