// Cells and objects, and the functions that take a value of any type.
#include "runtime/builtins/containers.h"

#include "runtime/builtins/elements.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/instances.h"

namespace qc {
namespace {

void check_depth(const Call& call, int depth) {
  constexpr int max_depth = 256;
  if (depth > max_depth) {
    fail("`{}` met a cell or object that holds itself, or is nested more than {} deep", call.name, max_depth);
  }
}

Value deep_copy(const Call& call, const Value& value, int depth) {
  check_depth(call, depth);
  if (value.array()) return duplicate(call, std::get<ArrayPtr>(value));
  if (value.cell()) {
    auto cell = std::make_shared<Cell>(*value.cell());
    for (Value& item : cell->items) item = deep_copy(call, item, depth + 1);
    return cell;
  }
  if (value.object() && value.object() != null_instance().get()) {
    auto object = std::make_shared<Object>(*value.object());
    for (Value& column : object->columns) column = deep_copy(call, column, depth);
    for (auto& [name, item] : object->fields) {
      const int field = object->of_class ? object->of_class->find(name) : -1;
      if (field < 0 || !object->of_class->fields[field].type.is_reference)
        item = deep_copy(call, item, depth + 1);
    }
    return object;
  }
  return value;
}

Results make_cell(const Call& call) {
  const std::vector<int64_t> sizes = whole_numbers(call, 0);
  return {empty_cell(call.context, sizes.empty() ? Shape{0} : Shape(sizes))};
}

void append_leaves(const Call& call, std::span<const Value> values, Cell& leaves, int depth) {
  check_depth(call, depth);
  for (const Value& value : values) {
    if (value.cell()) {
      append_leaves(call, value.cell()->items, leaves, depth + 1);
    } else {
      leaves.items.push_back(value);
    }
  }
}

Results linear_cell(const Call& call) {
  auto leaves = std::make_shared<Cell>();
  append_leaves(call, call.arguments, *leaves, 0);
  leaves->is_flat = true;
  return {leaves};
}

Results list_fields(const Call& call) {
  if (!call.arguments[0].object()) call.reject(0, "an object");
  return {cell_of_strings(field_names(*call.arguments[0].object()))};
}

Results is_field(const Call& call) {
  const std::string& name = call.string(1);
  const Object* object = call.arguments[0].object();
  const bool has =
      object && (object->is_array() ? object->of_class->find(name) >= 0 : object->fields.contains(name));
  return {Number::of_integer(has, Type::Bool)};
}

Results type_of(const Call& call) {
  const Value& value = call.arguments[0];
  const std::string type = type_text(value, call.scalar());
  if (call.count() == 1) return {Value::of_string(type)};
  const std::string& asked = call.string(1);
  // "vec[int]" and "mat[scalar]" are long names for "ivec" and "mat".
  const Array* array = value.array();
  const bool is_long_name = array && asked == fmt::format("{}[{}]", array_kind(array->rank()),
                                                          type_name(array->type(), call.scalar()));
  return {Number::of_integer(asked == type || asked == "??" || is_long_name, Type::Bool)};
}

}  // namespace

const ArrayPtr& unassigned_item(Context& context) {
  struct Shared {
    ArrayPtr array;
  };
  ArrayPtr& array = context.state<Shared>().array;
  if (!array) array = std::make_shared<Array>(context.options().scalar, Shape{0});
  return array;
}

CellPtr empty_cell(Context& context, const Shape& shape) {
  constexpr int64_t max_items = int64_t{1} << 27;
  double count = 1;
  for (const int64_t extent : shape.extents) count *= static_cast<double>(extent);
  if (std::ranges::min(shape.extents) < 0 || count > max_items)
    fail("a cell holds from 0 to {} items, so its size cannot be {}", max_items, shape.text());
  auto cell = std::make_shared<Cell>();
  cell->items.assign(shape.count(), unassigned_item(context));
  cell->extents = cell_extents(shape);
  return cell;
}

std::vector<std::string> field_names(const Object& object) {
  std::vector<std::string> names = object.fields.names();
  if (!object.is_array()) return names;
  for (const ast::Parameter& field : object.of_class->fields) names.push_back(field.name);
  return names;
}

CellPtr cell_of_strings(std::span<const std::string> texts) {
  auto cell = std::make_shared<Cell>();
  for (const std::string& text : texts) cell->items.push_back(Value::of_string(text));
  return cell;
}

Builtins container_builtins() {
  static constexpr Builtin table[] = {
      {"cell", 0, max_rank, make_cell},
      {"object", 0, 0, [](const Call&) -> Results { return {std::make_shared<Object>()}; }},
      {"fieldnames", 1, 1, list_fields},
      {"isfield", 2, 2, is_field},
      {"lincell", 0, Builtin::any_count, linear_cell},
      {"copy", 1, 1, [](const Call& call) -> Results { return {deep_copy(call, call.arguments[0], 0)}; }},
      {"type", 1, 2, type_of},
  };
  return table;
}

}  // namespace qc
