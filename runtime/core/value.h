#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "runtime/core/array.h"

namespace qc {

namespace ast {
struct Class;
struct Function;
struct Module;
}  // namespace ast

struct Closure;
struct Cell;
struct Object;
using StringPtr = std::shared_ptr<const std::string>;
using ClosurePtr = std::shared_ptr<const Closure>;
using CellPtr = std::shared_ptr<Cell>;
using ObjectPtr = std::shared_ptr<Object>;

// What a host variable holds. The default is "nothing yet".
struct Value : std::variant<std::monostate, Number, ArrayPtr, StringPtr, ClosurePtr, CellPtr, ObjectPtr> {
  using variant::variant;

  // A sole holder may append to it.
  static Value of_string(std::string text) {
    return StringPtr(std::make_shared<std::string>(std::move(text)));
  }

  bool is_defined() const { return index() != 0; }
  // Each is null when the value is of another kind.
  const Number* number() const { return std::get_if<Number>(this); }
  Array* array() const { return pointer<ArrayPtr>(); }
  const std::string* string() const { return pointer<StringPtr>(); }
  const Closure* closure() const { return pointer<ClosurePtr>(); }
  Cell* cell() const { return pointer<CellPtr>(); }
  Object* object() const { return pointer<ObjectPtr>(); }

  // The same number, or the very same array, string, function, cell or object.
  bool is_same_as(const Value& other) const {
    if (number() && other.number()) return number()->is_same_as(*other.number());
    return index() == other.index() && array() == other.array() && string() == other.string() &&
           closure() == other.closure() && cell() == other.cell() && object() == other.object();
  }

 private:
  template <class Pointer>
  typename Pointer::element_type* pointer() const {
    const Pointer* held = std::get_if<Pointer>(this);
    return held ? held->get() : nullptr;
  }
};

// A function as a value.
struct Closure {
  struct Overload {
    const ast::Function* function;
    std::vector<Value> captures;  // One for each of a nested function's; empty for a top-level one.
  };
  std::string name;
  std::vector<Overload> overloads;  // Empty for a built-in function.
};

struct Cell {
  std::vector<Value> items;
  bool is_flat = false;  // It is known that no item is a cell.
  Shape extents = {};    // Of a cell matrix, whose items are in row-major order. Else its rank is 0.

  Shape shape() const { return extents.rank > 0 ? extents : Shape{std::ssize(items)}; }
};

// The usual order. Names are short, so a loop beats a call of memcmp.
struct NameOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    for (size_t i = 0; i < a.size() && i < b.size(); ++i) {
      if (a[i] != b[i]) return std::char_traits<char>::lt(a[i], b[i]);
    }
    return a.size() < b.size();
  }
};

// Values by name. A loop visits them in the order of their names, and their addresses never change.
class Fields {
 public:
  // Makes the field if there is none.
  Value& operator[](const std::string& name) {
    const auto [field, is_new] = by_name_.try_emplace(name);
    if (is_new) names_.push_back(name);
    return field->second;
  }
  // In the order in which they were made.
  const std::vector<std::string>& names() const { return names_; }
  const Value& at(const std::string& name) const { return by_name_.at(name); }
  bool contains(const std::string& name) const { return by_name_.contains(name); }
  size_t size() const { return names_.size(); }
  bool empty() const { return names_.empty(); }
  auto find(const std::string& name) { return by_name_.find(name); }
  auto begin() { return by_name_.begin(); }
  auto end() { return by_name_.end(); }
  auto begin() const { return by_name_.begin(); }
  auto end() const { return by_name_.end(); }

 private:
  std::map<std::string, Value, NameOrder> by_name_;
  std::vector<std::string> names_;
};

// Also an instance of a class, `nullptr`, and an array of instances; see instances.h.
struct Object {
  Fields fields;
  const ast::Class* of_class = nullptr;
  std::vector<Value> columns;  // Of an array of instances, which has no fields: see ast::Class::Column.

  Object() = default;
  Object(const Object&) = default;
  Object& operator=(const Object&) = default;
  ~Object();

  bool is_array() const { return !columns.empty(); }
  const Shape& shape() const { return columns.front().array()->shape(); }  // Of an array.
};

// The top-level variables of the loaded files.
class Globals {
 public:
  virtual ~Globals() = default;
  virtual const Value& global(const ast::Module& module, int slot) = 0;
};

}  // namespace qc
