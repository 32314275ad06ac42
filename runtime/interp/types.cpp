#include "runtime/interp/types.h"

#include <cmath>

#include "runtime/interp/arrays/term.h"

namespace qc::interp {
namespace {

using Kind = ast::TypeSpec::Kind;

bool shape_suits(const Shape& shape, const ast::TypeSpec& type) {
  if (type.length > 0 && shape.count() != type.length) return false;
  if (type.rank == 1) return is_vector(shape);
  for (int d = type.rank; d < shape.rank; ++d) {
    if (shape[d] != 1) return false;
  }
  return true;
}

}  // namespace

ArgumentType type_of(const Value& value) {
  if (value.number()) return {Kind::Number, value.number()->type};
  if (value.array()) return {Kind::Array, value.array()->type(), value.array()->rank()};
  if (value.closure()) return {Kind::Function};
  return {value.string() ? Kind::String : value.cell() ? Kind::Cell : Kind::Object};
}

bool suits(const Value& value, const ast::TypeSpec& type, Type scalar) {
  if (!conversion_cost(type_of(value), type, scalar)) return false;
  if (type.kind == Kind::Array) return !value.array() || shape_suits(value.array()->shape(), type);
  if (type.kind != Kind::Number) return true;
  if (value.array()) return value.array()->count() == 1 && suits(value.array()->get(0), type, scalar);
  // The sized integer types round, as their conversions do; `int` takes only whole values.
  const Number& number = *value.number();
  return type.element != Type::I32 || is_integer(number.type) || number.real == std::floor(number.real);
}

}  // namespace qc::interp
