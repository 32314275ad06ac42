#include "runtime/interp/held_values.h"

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

void evict_arrays(std::span<const Value> roots) {
  std::set<const void*> seen;
  std::vector<const Value*> pending;
  for (const Value& value : roots) pending.push_back(&value);
  while (!pending.empty()) {
    const Value& value = *pending.back();
    pending.pop_back();
    if (value.array()) value.array()->evict();
    if (value.cell() && seen.insert(value.cell()).second) {
      for (const Value& item : value.cell()->items) pending.push_back(&item);
    } else if (value.object() && seen.insert(value.object()).second) {
      for (const auto& field : value.object()->fields) pending.push_back(&field.second);
      for (const Value& column : value.object()->columns) pending.push_back(&column);
    } else if (value.closure()) {
      for (const Closure::Overload& overload : value.closure()->overloads) {
        for (const Value& capture : overload.captures) pending.push_back(&capture);
      }
    }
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
