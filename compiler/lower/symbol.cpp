#include "compiler/lower/symbol.h"

#include <fmt/core.h>

#include "compiler/sema/fields.h"
#include "compiler/support/shapes.h"

namespace qc::lower {

void name_parts(ir::Builder& b, const Symbol& symbol, const std::string& name) {
  for (size_t i = 0; i < symbol.items.size(); ++i) {
    const Element& item = symbol.items[i];
    const std::string own = symbol.items.size() == 1 ? name : fmt::format("{}[{}]", name, i);
    b.name(item.real, item.imag ? own + "[real]" : own);
    if (item.imag) b.name(item.imag, own + "[imag]");
  }
  for (size_t i = 0; symbol.is(Symbol::Kind::Instance) && i < symbol.members.size(); ++i)
    name_parts(b, symbol.members[i], name + "." + symbol.of_class->fields[i].name);
}

ir::Value Symbol::type_code() const {
  const Type narrowest = items.empty() ? type : items[0].as_narrow().type;
  return small_type ? small_type : ir::integer(static_cast<int>(std::min(narrowest, Type::I32)));
}

std::string Symbol::description() const {
  switch (kind) {
    case Kind::Number: return "a number";
    case Kind::Vector:
      return shape.rank == 1 ? fmt::format("a vector of {}", shape[0]) : "an array of size " + shape.text();
    case Kind::Formula:
    case Kind::Array: return fmt::format("a {}", array_kind(rank()));
    case Kind::Function: return "a function";
    case Kind::String: return "a string";
    case Kind::Record:
    case Kind::Instance:
      return !of_class             ? "a cell or object"
             : of_class->is_null() ? of_class->name
                                   : with_article(of_class->name);
    case Kind::Instances: return fmt::format("an array of `{}`", of_class->name);
    default: return "nothing";
  }
}

}  // namespace qc::lower
