#pragma once

#include <optional>

#include "compiler/support/primitives.h"
#include "compiler/syntax/ast.h"

namespace qc {

// The `cube[uint8]` of `cube[uint8](h, w, 3)`.
struct TypedMaker {
  Maker maker;
  std::optional<Type> type;  // Empty if the name in brackets is no type of number.
};

// Whether a call has that form. A variable called `cube` would make it an index instead.
std::optional<TypedMaker> find_typed_maker(const ast::Expr& call, Type scalar);

}  // namespace qc
