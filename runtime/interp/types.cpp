#include "runtime/interp/types.h"

#include <cmath>

namespace qc::interp {

namespace {

ArgumentType plain_type_of(const Value& value) {
  using Kind = ast::TypeSpec::Kind;
  const auto is_fraction = [](const Number& number) {
    return is_float(number.type) && number.real != std::floor(number.real);
  };
  if (const Number* number = value.number()) return {Kind::Number, number->type, {}, is_fraction(*number)};
  if (Array* array = value.array()) return {Kind::Array, array->type(), {array->shape()}};
  if (value.closure()) return {Kind::Function};
  return {value.string() ? Kind::String : value.cell() ? Kind::Cell : Kind::Object};
}

}  // namespace

ArgumentType type_of(const Value& value, bool may_be_int) {
  ArgumentType type = plain_type_of(value);
  if (may_be_int && value.array() && value.array()->count() == 1)
    type.is_fraction = plain_type_of(value.array()->get(0)).is_fraction;
  return type;
}

bool suits(const Value& value, const ast::TypeSpec& type, Type scalar) {
  return qc::suits(type_of(value, needs_whole(type)), type, scalar);
}

}  // namespace qc::interp
