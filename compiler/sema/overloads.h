#pragma once

// Which of the functions that share a name a call means: the one rule for the interpreter and the compiler.

#include <algorithm>
#include <optional>
#include <span>

#include "compiler/sema/labels.h"
#include "compiler/support/extents.h"
#include "compiler/syntax/ast.h"

namespace qc {

struct ArgumentType {
  ast::TypeSpec::Kind kind = ast::TypeSpec::Kind::Any;
  Type element = Type::I32;
  Extents extents;
  bool is_fraction = false;  // A number, or an array's only element, that is not whole.
  const ast::Class* of_class = nullptr;

  bool is_omitted() const { return kind == ast::TypeSpec::Kind::Any; }
};

// Whether a variable or parameter of `type` can take such a value.
bool suits(const ArgumentType& argument, const ast::TypeSpec& type, Type scalar);

// 0 if the arguments have exactly the parameters' types, and more the more they must be converted. Empty if
// one does not suit.
std::optional<int> call_cost(const ast::Function& function, std::span<const ArgumentType> arguments,
                             Type scalar, const Labels& labels);

// The first of those with the least cost, or null. Each overload has a `function`.
//
// A class's own constructor is for calls that name the fields, and those that no other takes. A further
// constructor that gives all the fields means that one, not itself.
template <class Overload>
const Overload* choose_overload(const std::vector<Overload>& overloads,
                                std::span<const ArgumentType> arguments, Type scalar, const Labels& labels,
                                const ast::Function* caller) {
  const Overload* best = nullptr;
  const Overload* of_fields = nullptr;
  int least_cost = 0;
  for (const Overload& overload : overloads) {
    const std::optional<int> cost = call_cost(*overload.function, arguments, scalar, labels);
    if (cost && overload.function->constructs) {
      if (!of_fields) of_fields = &overload;
    } else if (cost && (!best || *cost < least_cost)) {
      best = &overload;
      least_cost = *cost;
    }
  }
  if (!best || !of_fields) return best ? best : of_fields;
  const bool has_all = arguments.size() == of_fields->function->parameters.size();
  return !labels.empty() || (has_all && best->function == caller) ? of_fields : best;
}

inline const ast::Parameter& parameter_for(const ast::Function& function, size_t argument) {
  return function.parameters[std::min(argument, function.parameters.size() - 1)];
}

// `int` takes only whole values; the sized integer types round, as their conversions do.
inline bool needs_whole(const ast::TypeSpec& type) {
  return type.kind == ast::TypeSpec::Kind::Number && !type.follows_scalar && type.element == Type::I32;
}

template <class Overload>
bool some_needs_whole(const std::vector<Overload>& overloads, size_t argument) {
  return std::ranges::any_of(overloads, [&](const Overload& overload) {
    const std::vector<ast::Parameter>& parameters = overload.function->parameters;
    return argument < parameters.size() && needs_whole(parameters[argument].type);
  });
}

}  // namespace qc
