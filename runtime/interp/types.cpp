#include "runtime/interp/types.h"

#include <cmath>

#include "compiler/sema/fields.h"
#include "runtime/builtins/format.h"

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
  if (!value.is_defined()) return {};
  if (const Object* object = value.object(); object && object->of_class) {
    return {.kind = object->is_array() ? Kind::Instances : Kind::Instance,
            .extents = {object->is_array() ? object->shape() : Shape()},
            .of_class = object->of_class};
  }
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

void fail_to_suit(const Value& value, const ast::TypeSpec& type, std::string_view name, Type scalar) {
  const ast::Class* given = value.object() ? value.object()->of_class : nullptr;
  const bool needs_reference = given && given->is_null() && type.kind == ast::TypeSpec::Kind::Instance;
  throw Error(
      {},
      fmt::format("{} is declared as {}, but gets {}", name.empty() ? "the value" : fmt::format("`{}`", name),
                  type.text, describe(value, scalar)),
      needs_reference ? fmt::format("only a reference, `^{}`, may be nullptr", type.text)
                      : namesake_fix(type.of_class, given));
}

}  // namespace qc::interp
