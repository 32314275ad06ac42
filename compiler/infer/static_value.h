// What can be told about a host value without running the program, and how operations carry that along.
#pragma once

#include "compiler/lower/host.h"
#include "compiler/support/extents.h"
#include "compiler/support/primitives.h"

namespace qc::lower {

struct StaticValue {
  enum class Kind : uint8_t {
    Undefined,
    Unknown,
    Number,
    Array,
    Function,
    String,
    Instance,
    Instances,
    Cell,
    Object
  };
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
  // An instance has one too, with the fields that it was made with if those are known; see static_fields.h.
  // A cell's holds each item or, unless they are few and counted, one that stands for all.
  std::shared_ptr<Items> items;
  bool widens = false;
  bool is_range = false;
  bool is_guess = false;  // It rests on taking something unknown for a number.
  std::vector<Overload> overloads;
  std::string text;  // A string, or a function's name.
  const ast::Class* of_class = nullptr;
  // Of an Unknown that paths gave values with nothing in common, such as two kernels: some that it may be.
  std::shared_ptr<const Items> options;
  int mark = 0;  // Of a number; see static_sizes.h.

  static StaticValue unknown() { return {Kind::Unknown}; }
  static StaticValue of(const Number& number) { return {Kind::Number, number.type, number}; }
  static StaticValue some_number(Type type) { return {Kind::Number, type}; }
  static StaticValue array(Type type, const Shape& shape = {}, Items items = {});
  // A field that was left out is Undefined.
  static StaticValue instance(const ast::Class& of_class, Items fields = {});
  static StaticValue instances(const ast::Class& of_class, const Shape& shape);
  static StaticValue cell(int64_t count, Items items = {});  // A count of -1 is unknown.

  bool is(Kind other) const { return kind == other; }
  bool has_elements() const { return is(Kind::Array) || is(Kind::Instances); }
  // Its value if that is a whole number from 0 up, else -1.
  int64_t as_extent() const;
  // Whichever array each is, they say the same of it.
  bool operator==(const StaticValue& other) const;
};
using StaticValues = std::vector<StaticValue>;

Shape unknown_shape(int rank);
// From the arguments of `zeros` and its kin.
Shape shape_of_sizes(std::span<const StaticValue> sizes);

// Thrown by the extents below when a rule asks for one that is not known.
struct NotKnown {};
Extents extents_of(const StaticValue& value);

// What holds for both.
StaticValue join(const StaticValue& a, const StaticValue& b);
// The value's options, or else the value.
std::span<const StaticValue> options_of(const StaticValue& value);
void store_in_cell(const StaticValue& cell, std::span<const StaticValue> indices, const StaticValue& item);
StaticValue as_declared(StaticValue value, const ast::TypeSpec& declared, Type scalar);
StaticValue static_copy(const StaticValue& value);
StaticValue static_apply(Fn fn, std::span<const StaticValue> arguments, Type scalar);
StaticValue static_vector(const StaticValues& items, Type scalar = Type::F32);
StaticValue static_range(const StaticValues& bounds);
// An undefined index is `:`.
StaticValue static_index(const StaticValue& array, std::span<const StaticValue> indices,
                         int declared_rank = 0);
StaticValue static_product(const StaticValue& left, const StaticValue& right);
StaticValue static_make(const Maker& maker, Type type, const StaticValues& sizes);
// `vec[element](sizes...)` and its kin.
StaticValue static_make(int rank, const ast::TypeSpec& element, const StaticValues& sizes, Type scalar);
// A function of the library; unknown for most.
StaticValue static_call(const std::string& name, const StaticValues& arguments, Type scalar);

}  // namespace qc::lower
