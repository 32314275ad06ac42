#include "runtime/core/instances.h"

namespace qc {
namespace {

void append_numbers(const Object& instance, std::vector<Number>& numbers) {
  for (const ast::Parameter& field : instance.of_class->fields) {
    const Value& value = instance.fields.at(field.name);
    if (value.number()) numbers.push_back(*value.number());
    if (value.object()) append_numbers(*value.object(), numbers);
    for (int i = 0; i < field.type.length; ++i) numbers.push_back(value.array()->get(i));
  }
}

}  // namespace

// A list would otherwise take a frame of the stack for each of its links.
Object::~Object() {
  std::vector<ObjectPtr> orphans;
  const auto adopt_from = [&](Object& parent) {
    for (auto& field : parent.fields) {
      if (ObjectPtr* child = std::get_if<ObjectPtr>(&field.second); child && *child)
        orphans.push_back(std::move(*child));
    }
  };
  adopt_from(*this);
  while (!orphans.empty()) {
    const ObjectPtr orphan = std::move(orphans.back());
    orphans.pop_back();
    if (orphan.use_count() == 1) adopt_from(*orphan);
  }
}

const ObjectPtr& null_instance() {
  static const ObjectPtr only = [] {
    auto object = std::make_shared<Object>();
    object->of_class = &ast::null_class;
    return object;
  }();
  return only;
}

Value make_instance(const ast::Class& of_class, std::span<Value> fields) {
  if (of_class.is_null()) return null_instance();
  auto instance = std::make_shared<Object>();
  instance->of_class = &of_class;
  for (size_t i = 0; i < fields.size(); ++i) instance->fields[of_class.fields[i].name] = std::move(fields[i]);
  return instance;
}

Value make_instance_array(const ast::Class& of_class, std::vector<Value> columns) {
  auto array = std::make_shared<Object>();
  array->of_class = &of_class;
  array->columns = std::move(columns);
  return array;
}

std::vector<Number> numbers_of(const Object& instance) {
  std::vector<Number> numbers;
  append_numbers(instance, numbers);
  return numbers;
}

Value instance_of(const ast::Class& of_class, std::span<const Number> numbers) {
  std::vector<Value> fields;
  fields.reserve(of_class.fields.size());
  for (size_t i = 0; i < of_class.fields.size(); ++i)
    fields.push_back(field_of(of_class.fields[i].type, numbers.subspan(of_class.first_columns[i])));
  return make_instance(of_class, fields);
}

Value field_of(const ast::TypeSpec& type, std::span<const Number> numbers) {
  if (type.of_class) return instance_of(*type.of_class, numbers);
  if (type.length == 0) return numbers[0];
  auto vector = std::make_shared<Array>(numbers[0].type, Shape{type.length});
  for (int i = 0; i < type.length; ++i) vector->set(i, numbers[i]);
  return vector;
}

Value element_of(const Object& array, int64_t offset) {
  std::vector<Number> numbers;
  numbers.reserve(array.columns.size());
  for (const Value& column : array.columns) numbers.push_back(column.array()->get(offset));
  return instance_of(*array.of_class, numbers);
}

}  // namespace qc
