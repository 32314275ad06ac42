// What the language's operators and elementwise functions mean, as IR. On constants the builder folds
// everything, which is how host code gets the same results as kernels.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/support/elementwise.h"

namespace qc::lower {

// A number of the language in registers.
struct Element {
  Type type = Type::I32;
  ir::Value real;  // Bool for Type::Bool, else of ir::register_type(type).
  ir::Value imag;  // Only when complex.

  // Only when mixed (see mixed.h): unless `is_wide`, the number is really `narrow`.
  Type narrow_type = Type::I32;
  ir::Value narrow;
  ir::Value is_wide;

  static Element of(ir::Value value) { return {value.type, value}; }
  static Element of(const Number& number);
  bool is_constant() const { return real.is_constant() && (!imag || imag.is_constant()) && !is_mixed(); }
  bool is_mixed() const { return static_cast<bool>(narrow); }
  Element as_wide() const { return {type, real, imag}; }
  Element as_narrow() const { return is_mixed() ? Element{narrow_type, narrow} : *this; }
  Number number() const;  // Of a constant.
  bool operator==(const Element&) const = default;
};

// `scalar` is F32, or F64 under --double. These throw an Error without a location when a type does not suit.
Element apply(ir::Builder& b, Fn fn, std::span<const Element> arguments, Type scalar);
// As when stored in an element of `type`: rounds or truncates, and saturates.
Element convert(ir::Builder& b, Element element, Type type);
ir::Value truth(ir::Builder& b, Element element);

Element load_element(ir::Builder& b, int buffer, Type type, ir::Values indices, ir::Access access);
// `element` has the array's type.
void store_element(ir::Builder& b, int buffer, ir::Values indices, Element element, ir::Access access);

// An array that such a function makes keeps its element type, whatever is stored in it.
constexpr bool is_conversion(Fn fn) { return fn >= Fn::ToInt || fn == Fn::IntOfQuotient; }

// The same on numbers.
Number evaluate(Fn fn, std::span<const Number> arguments, Type scalar);
Number convert(const Number& number, Type type);
Type result_type(Fn fn, std::span<const Type> arguments, Type scalar);

// How many items first..step..last has, as an I64. The end counts when reached within rounding.
ir::Value range_length(ir::Builder& b, Element first, Element step, Element last);
int64_t range_length(const Number& first, const Number& step, const Number& last);

// Draw number `draw` (I32) of `position` (I64) from `seed` (I64): uniform in [0,1), the same on every device.
ir::Value random_uniform(ir::Builder& b, ir::Value seed, ir::Value position, ir::Value draw, Type scalar);

// `pi`, `true`, `false`, `inf` or `nan`.
std::optional<Number> named_constant(std::string_view name, Type scalar);

}  // namespace qc::lower
