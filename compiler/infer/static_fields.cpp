#include "compiler/infer/static_fields.h"

#include <utility>

#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using Kind = StaticValue::Kind;

StaticValue field_of_all(const ast::TypeSpec& type, const Shape& shape, Type scalar) {
  if (type.of_class) return StaticValue::instances(*type.of_class, shape);
  if (type.length == 0 || shape.rank == 0) return StaticValue::array(type.element_for(scalar), shape);
  if (shape.rank == max_rank) return StaticValue::unknown();
  return StaticValue::array(type.element_for(scalar), with_items(shape, type.length));
}

}  // namespace

bool StaticFields::assign(const std::string& name, const StaticValue& value) {
  StaticValue& known = assigned_[name];
  const StaticValue before = std::exchange(known, join(known, value));
  known.is_guess = before.is_guess || value.is_guess;
  return known != before;
}

StaticValue StaticFields::read(const StaticValue& owner, const std::string& name, Type scalar) const {
  static const ast::TypeSpec undeclared;
  if (owner.is(Kind::Object) && assigned_.contains(name)) return static_copy(assigned_.at(name));
  if (!owner.of_class) return StaticValue::unknown();
  const int index = owner.of_class->find(name);
  const bool is_missing = index < 0 && owner.of_class->kind != ast::Class::Kind::Dynamic;
  const ast::TypeSpec& type = index < 0 ? undeclared : owner.of_class->fields[index].type;
  // A chain of references has no end that is known.
  if (is_missing || type.is_reference) return StaticValue::unknown();
  if (owner.is(Kind::Instances)) return field_of_all(type, owner.shape, scalar);

  const bool is_known = !owner.items->empty() && type.length == 0;
  StaticValue value = !is_known ? StaticValue::unknown() : index < 0 ? StaticValue() : (*owner.items)[index];
  if (!ast::is_constant(owner.of_class)) {
    for (const std::string& key : {name, std::string()}) {
      if (const auto other = assigned_.find(key); other != assigned_.end()) {
        const bool is_guess = value.is_guess || other->second.is_guess;
        value = static_copy(join(value, other->second));
        value.is_guess = is_guess;
      }
    }
    value.number.reset();
  }
  return as_declared(value.is(Kind::Undefined) ? StaticValue::unknown() : value, type, scalar);
}

}  // namespace qc::lower
