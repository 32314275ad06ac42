#pragma once

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/host.h"

namespace qc::lower {

struct Callable;

// What an expression or variable stands for while a kernel is lowered.
struct Symbol {
  enum class Kind : uint8_t {
    Undefined,
    Pending,   // A host value at `path` that nothing has needed yet.
    Conflict,  // Paths that meet gave it values with no common form; `text` says how.
    Number,    // items[0]
    Vector,    // `items` of `shape`, in registers
    Array,     // `buffer`
    Function,
    String,
    Record,  // The host's object or cell `input`.
  };
  Kind kind = Kind::Undefined;
  Type type = Type::I32;  // Of the elements, as they are read.

  std::vector<Element> items;
  Shape shape;
  ir::Value defined = ir::boolean(true);  // False where the path taken has not assigned it.
  bool has_other_name = false;            // In host code that would share it, which registers cannot.
  bool widens = true;  // In host code: it comes of literals, so it takes any value without loss.

  int buffer = -1;
  Type stored = Type::I32;
  std::vector<int>
      dimensions;  // The buffer's dimension behind each of the array's; -1 for an added extent of 1.

  int input = -1;
  Path path;
  std::string text;
  std::shared_ptr<const Callable> callable;

  static Symbol of(Element element) {
    return {.kind = Kind::Number, .type = element.type, .items = {element}};
  }
  static Symbol of(ir::Value value) { return of(Element::of(value)); }
  static Symbol pending(Path path) { return {.kind = Kind::Pending, .path = std::move(path)}; }

  bool is(Kind other) const { return kind == other; }
  bool has_elements() const { return is(Kind::Number) || is(Kind::Vector) || is(Kind::Array); }
  int rank() const { return is(Kind::Array) ? static_cast<int>(dimensions.size()) : shape.rank; }
  bool operator==(const Symbol&) const = default;

  std::string description() const;  // "a vector of 3", for messages.
};

struct Callable {
  struct Overload {
    const ast::Function* function;
    std::vector<Symbol> captures;  // Empty for a top-level function.
  };
  std::string name;
  std::vector<Overload> overloads;  // Empty for a built-in function.
};

}  // namespace qc::lower
