// The types of the host's values.
#pragma once

#include "compiler/sema/overloads.h"
#include "runtime/core/value.h"

namespace qc::interp {

// The element of an array of one is read only if that `may_be_int`.
ArgumentType type_of(const Value& value, bool may_be_int);

// Whether a variable or parameter of `type` can take this very value.
bool suits(const Value& value, const ast::TypeSpec& type, Type scalar);

[[noreturn]] void fail_to_suit(const Value& value, const ast::TypeSpec& type, std::string_view name,
                               Type scalar);

}  // namespace qc::interp
