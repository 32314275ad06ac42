#pragma once

#include "compiler/syntax/ast.h"
#include "runtime/core/value.h"

namespace qc::interp {

// The file's own `main`, if it has one: of several, one that takes `count` arguments.
const ast::Function* find_main(const ast::Module& module, size_t count);

// The words of the command line, converted for the parameters that are numbers.
std::vector<Value> main_arguments(const ast::Function& main, std::span<const std::string> words, Type scalar);

}  // namespace qc::interp
