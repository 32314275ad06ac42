// A generic function never runs. Each call runs a copy of it, in which `T` is the type that the arguments
// give.
#pragma once

#include <map>

#include "compiler/sema/overloads.h"

namespace qc::sema {

// For `f[int](x)`.
constexpr const char* generic_brackets_fix =
    "leave out the brackets: the arguments give a generic function its types";

class Generics {
 public:
  // `arguments` are in the order of the parameters. The copy has the slots and captures of `generic`.
  const ast::Function& instantiate(const ast::Function& generic, std::span<const ArgumentType> arguments);

 private:
  using Binding = std::vector<std::tuple<ast::TypeSpec::Kind, Type, int, const ast::Class*>>;
  std::map<std::pair<const ast::Function*, Binding>, std::unique_ptr<ast::Function>> copies_;
};

}  // namespace qc::sema
