#include "runtime/interp/held_values.h"

#include <algorithm>
#include <set>

#include "runtime/builtins/elements.h"
#include "runtime/core/instances.h"

namespace qc::interp {
namespace {

// Null for what nothing can change.
const void* identity(const Value& value) {
  if (value.array()) return value.array();
  if (value.cell()) return value.cell();
  if (value.closure()) return value.closure();
  return value.object() == null_instance().get() ? nullptr : value.object();
}

ArrayPtr copy_of(Array& array) {
  ArrayPtr copy = converted(array, array.type());
  copy->widens = array.widens;
  return copy;
}

// A copy one level deep. Its `parts` are still those of the original.
Value copy_of(const Value& value, std::vector<Value*>& parts) {
  if (value.array()) return copy_of(*value.array());
  if (value.cell()) {
    auto cell = std::make_shared<Cell>(*value.cell());
    for (Value& item : cell->items) parts.push_back(&item);
    return cell;
  }
  if (value.object()) {
    auto object = std::make_shared<Object>(*value.object());
    for (auto& field : object->fields) parts.push_back(&field.second);
    for (Value& column : object->columns) parts.push_back(&column);
    return object;
  }
  const auto closure = std::make_shared<Closure>(*value.closure());
  for (Closure::Overload& overload : closure->overloads) {
    for (Value& capture : overload.captures) parts.push_back(&capture);
  }
  return ClosurePtr(closure);
}

}  // namespace

std::vector<const Value*> leaves(std::span<const Value> roots) {
  std::vector<const Value*> found;
  std::set<const void*> seen;
  const auto add = [&](const void* owner, std::span<const Value> values) {
    if (seen.insert(owner).second)
      std::ranges::transform(values, std::back_inserter(found), [](const Value& value) { return &value; });
  };
  add(nullptr, roots);
  for (size_t i = 0; i < found.size(); ++i) {
    if (const Cell* cell = found[i]->cell()) add(cell, cell->items);
    if (Object* object = found[i]->object(); object && !seen.contains(object)) {
      add(object, object->columns);
      for (const auto& [name, field] : object->fields) found.push_back(&field);
    }
    if (const Closure* closure = found[i]->closure()) {
      for (const Closure::Overload& overload : closure->overloads) add(&overload, overload.captures);
    }
  }
  std::erase_if(found,
                [](const Value* value) { return !value->number() && !value->array() && !value->string(); });
  return found;
}

void evict_arrays(std::span<const Value> roots) {
  for (const Value* leaf : leaves(roots)) {
    if (leaf->array()) leaf->array()->evict();
  }
}

void copy_deeply(std::vector<Value*> values) {
  struct Copied {
    Value original;  // So that no other value gets its address.
    Value copy;
  };
  std::map<const void*, Copied> known;
  while (!values.empty()) {
    Value& value = *values.back();
    values.pop_back();
    if (!identity(value)) continue;
    const auto [entry, is_new] = known.try_emplace(identity(value));
    if (is_new) entry->second = {value, copy_of(value, values)};
    value = entry->second.copy;
  }
}

}  // namespace qc::interp
