// Which values suit which declared types and functions.
#pragma once

#include "compiler/syntax/ast.h"
#include "runtime/core/value.h"

namespace qc::interp {

bool takes(const ast::Function& function, size_t count);

// 0 for a value of exactly that type, more the more it must be converted; empty if it does not suit.
std::optional<int> conversion_cost(const Value& value, const ast::TypeSpec& type, Type scalar);

// For messages: "scale(x, gain : int)", "1 to 3 arguments" and "a mat of size [2,3]".
std::string signature(const ast::Function& function);
std::string argument_count(const ast::Function& function);
std::string argument_count(int least, int most);
std::string describe(const Value& value, Type scalar);

}  // namespace qc::interp
