// The types of the host's values.
#pragma once

#include "compiler/sema/overloads.h"
#include "runtime/core/value.h"

namespace qc::interp {

ArgumentType type_of(const Value& value);

// Whether a variable or parameter of `type` can take this very value.
bool suits(const Value& value, const ast::TypeSpec& type, Type scalar);

}  // namespace qc::interp
