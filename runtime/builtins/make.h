// Values made from a type.
#pragma once

#include "compiler/syntax/ast.h"
#include "runtime/builtins/builtin.h"

namespace qc {

// What a field of this type starts as: 0, empty or nullptr.
Value blank(const ast::TypeSpec& type, Type scalar);

// `cube[element](sizes...)` and its kin, with the sizes as the call's arguments. It is a cell unless the
// elements are numbers, or instances that hold only numbers.
Value array_of_blanks(const Call& sizes, int rank, const ast::TypeSpec& element);

}  // namespace qc
