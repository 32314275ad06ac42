#pragma once

#include <set>

#include "compiler/lower/arithmetic.h"
#include "compiler/lower/host.h"

namespace qc::lower {

struct Callable;
struct Formula;

// An array or instance of the host's that a Vector or an Instance may be.
struct Origin {
  enum class Kind : uint8_t { Input, Variable, VariableOfCallee };
  Kind kind;
  int index = 0;  // Of the input, or the slot.
  auto operator<=>(const Origin&) const = default;
};

// What an expression or variable stands for while a kernel is lowered.
struct Symbol {
  enum class Kind : uint8_t {
    Undefined,
    Pending,   // A host value at `path` that nothing has needed yet.
    Conflict,  // Paths that meet gave it values with no common form; `text` says how.
    Number,    // items[0]
    Vector,    // `items` of `shape`, in registers
    Array,     // `buffer`
    Formula,   // `formula`, with Extents::unknown in `shape` for an extent that is not a constant
    Function,
    String,
    Record,     // The host's cell or object `input`, or an instance that host code may change.
    Instance,   // A value of `of_class`, with a member for each field. While it has an `input`, it is the
                // host's.
    Instances,  // An array of them, with a member for each column.
  };
  Kind kind = Kind::Undefined;
  Type type = Type::I32;  // Of the elements, as they are read.

  std::vector<Element> items;
  Shape shape;

  // What may depend on the path taken. Paths that meet carry these along, and most end as dead code.
  ir::Value defined = ir::boolean(true);    // False where it has not been assigned.
  ir::Value is_vector = ir::boolean(true);  // False where a Vector is really one number, which all items are.
  ir::Value keeps_type = ir::boolean(false);  // See Array::widens, of which this is the opposite.
  // In host code, if set: the Type that it really has where it is no wider than an int.
  ir::Value small_type;

  const ast::Class* of_class = nullptr;
  std::vector<Symbol> members;
  // Of an instance as an argument: the variable that shares it with the call, or that it is a copy of one.
  int lender = -1;
  bool is_copy = false;

  // Host code shares arrays and instances, which registers cannot.
  bool has_other_name = false;
  bool is_named = false;  // It has just been read from a variable, so it surely has.
  std::set<Origin> origins;

  int buffer = -1;
  Type stored = Type::I32;
  std::vector<int>
      dimensions;  // The buffer's dimension behind each of the array's; -1 for an added extent of 1.

  int input = -1;
  Path path;
  std::string text;
  std::shared_ptr<const Callable> callable;
  // A Conflict has one if storing that would resolve it.
  std::shared_ptr<const Formula> formula;

  static Symbol of(Element element) {
    return {.kind = Kind::Number, .type = element.type, .items = {element}};
  }
  static Symbol of(ir::Value value) { return of(Element::of(value)); }
  static Symbol pending(Path path) { return {.kind = Kind::Pending, .path = std::move(path)}; }

  bool is(Kind other) const { return kind == other; }
  bool has_elements() const {
    return is(Kind::Number) || is(Kind::Vector) || is(Kind::Array) || is(Kind::Formula);
  }
  int rank() const { return is(Kind::Array) ? static_cast<int>(dimensions.size()) : shape.rank; }
  bool is_mixed() const { return !items.empty() && items[0].is_mixed(); }
  bool may_be_number() const { return is(Kind::Vector) && !is_vector.is(1); }
  // The `small_type`, also where it is known.
  ir::Value type_code() const;
  bool operator==(const Symbol&) const = default;

  std::string description() const;  // "a vector of 3", for messages.
};

// Visits the IR values that a symbol is made of. A complex number and an instance alike are just their parts.
template <class AnySymbol, class Visit>
void for_each_part(AnySymbol& symbol, const Visit& visit) {
  for (auto* fact : {&symbol.defined, &symbol.is_vector, &symbol.keeps_type, &symbol.small_type})
    visit(*fact);
  for (auto& item : symbol.items) {
    for (auto* part : {&item.real, &item.imag, &item.is_wide, &item.narrow}) visit(*part);
  }
  for (auto& member : symbol.members) for_each_part(member, visit);
}

// Gives the values that have no name yet that of the variable which holds the symbol.
void name_parts(ir::Builder& b, const Symbol& symbol, const std::string& name);

struct Callable {
  struct Overload {
    const ast::Function* function;
    std::vector<Symbol> captures;  // Empty for a top-level function.
  };
  std::string name;
  std::vector<Overload> overloads;  // Empty for a built-in function.
};

}  // namespace qc::lower
