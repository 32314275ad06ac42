// Which of the functions that share a name a call means. Host code and kernels both go by this rule.
#pragma once

#include <optional>

#include "compiler/syntax/ast.h"

namespace qc {

struct ArgumentType {
  ast::TypeSpec::Kind kind = ast::TypeSpec::Kind::Any;
  Type element = Type::I32;
  int rank = 0;
};

// 0 for exactly that type, and more the more it must be converted. Empty if no such value can suit.
std::optional<int> conversion_cost(const ArgumentType& argument, const ast::TypeSpec& type, Type scalar);

// Of the overloads that have a cost, the first with the least is called.
std::optional<int> call_cost(const ast::Function& function, std::span<const ArgumentType> arguments,
                             Type scalar);

inline const ast::Parameter& parameter_for(const ast::Function& function, size_t argument) {
  return function.parameters[std::min(argument, function.parameters.size() - 1)];
}

}  // namespace qc
