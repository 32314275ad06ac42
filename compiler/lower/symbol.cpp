#include "compiler/lower/symbol.h"

#include <fmt/core.h>

namespace qc::lower {

std::string Symbol::description() const {
  switch (kind) {
    case Kind::Number: return "a number";
    case Kind::Vector:
      return shape.rank == 1 ? fmt::format("a vector of {}", shape[0]) : "an array of size " + shape.text();
    case Kind::Array:
      return rank() == 1 ? "a vec" : rank() == 2 ? "a mat" : rank() == 3 ? "a cube" : "a cube{4}";
    case Kind::Function: return "a function";
    case Kind::String: return "a string";
    case Kind::Record: return "a cell or object";
    default: return "nothing";
  }
}

}  // namespace qc::lower
