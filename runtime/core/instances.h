// Instances of classes, and arrays of them. Both are Objects that know their class.
#pragma once

#include "compiler/syntax/ast.h"
#include "runtime/core/value.h"

namespace qc {

const ObjectPtr& null_instance();

inline bool is_instance_array(const Value& value) { return value.object() && value.object()->is_array(); }
// Null unless the value is one instance, or `nullptr`.
inline const ast::Class* class_of(const Value& value) {
  return value.object() && !value.object()->is_array() ? value.object()->of_class : nullptr;
}

// Takes the values, which have the types of the fields. No one else holds a fixed vector among them.
Value make_instance(const ast::Class& of_class, std::span<Value> fields);
// The arrays have one shape, and no one else holds them.
Value make_instance_array(const ast::Class& of_class, std::vector<Value> columns);

// For a class with columns, one number for each.
std::vector<Number> numbers_of(const Object& instance);
Value instance_of(const ast::Class& of_class, std::span<const Number> numbers);
// The same for one field.
Value field_of(const ast::TypeSpec& type, std::span<const Number> numbers);

// Copies out one element of an array, by its row-major offset.
Value element_of(const Object& array, int64_t offset);

}  // namespace qc
