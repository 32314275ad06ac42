// What can be told about a host value without running the program, and how operations carry that along.
#pragma once

#include "compiler/lower/host.h"

namespace qc::lower {

struct StaticValue {
  enum class Kind : uint8_t { Undefined, Unknown, Number, Array, Function, String };
  struct Overload {
    const ast::Function* function;
    std::vector<StaticValue> captures;
    bool operator==(const Overload&) const = default;
  };
  using Items = std::vector<StaticValue>;

  Kind kind = Kind::Undefined;
  Type type = Type::F32;
  std::optional<Number> number;
  Shape shape;  // Rank 0 and extents of -1 are unknown.
  // One for each array, shared by its names. It holds a short array's elements until one may have changed.
  std::shared_ptr<Items> items;
  bool widens = false;
  std::vector<Overload> overloads;
  std::string text;  // A string, or a function's name.

  static StaticValue unknown() { return {Kind::Unknown}; }
  static StaticValue of(const Number& number) { return {Kind::Number, number.type, number}; }
  static StaticValue some_number(Type type) { return {Kind::Number, type}; }
  static StaticValue array(Type type, const Shape& shape = {}, Items items = {});

  bool is(Kind other) const { return kind == other; }
  // Its value if that is a whole number from 0 up, else -1.
  int64_t as_extent() const;
  // Whichever array each is, they say the same of it.
  bool operator==(const StaticValue& other) const;
};
using StaticValues = std::vector<StaticValue>;

Shape unknown_shape(int rank);
// From the arguments of `zeros` and its kin.
Shape shape_of_sizes(std::span<const StaticValue> sizes);

// What holds for both.
StaticValue join(const StaticValue& a, const StaticValue& b);
StaticValue as_declared(StaticValue value, const ast::TypeSpec& declared, Type scalar);
StaticValue static_apply(Fn fn, std::span<const StaticValue> arguments, Type scalar);
StaticValue static_vector(const StaticValues& items);
StaticValue static_range(const StaticValues& bounds);
StaticValue static_index(const StaticValue& array, std::span<const StaticValue> indices);
// A function of the library; unknown for most.
StaticValue static_call(const std::string& name, const StaticValues& arguments, Type scalar);
std::optional<Type> element_type_named(std::string_view name, Type scalar);

}  // namespace qc::lower
