// Named arguments: `f(x, gain := 2)`.
#pragma once

#include <optional>

#include "compiler/support/error.h"
#include "compiler/syntax/ast.h"

namespace qc {

// The names of a call's last arguments; those before them go by their place.
using Labels = std::vector<std::string_view>;

inline bool has_labels(const ast::Expr& call) { return !call.operands.back()->label.empty(); }
Labels labels_of(const ast::Expr& call);

// Why `function` cannot take `count` arguments that end with these, if it cannot.
std::optional<Diagnostic> label_fault(const ast::Function& function, size_t count, const Labels& labels);
// Whether `function` can take them, with or without names, leaving their types aside.
bool takes_arguments(const ast::Function& function, size_t count, const Labels& labels);
Diagnostic explain_library_labels(const std::string& function);

// Where no overload suits, the one whose types are to blame. Throws if the names are.
template <class Overload>
const Overload& first_with_labels(const std::vector<Overload>& overloads, size_t count,
                                  const Labels& labels) {
  std::optional<Diagnostic> reported;
  for (const Overload& overload : overloads) {
    std::optional<Diagnostic> fault = label_fault(*overload.function, count, labels);
    if (!fault) return overload;
    if (!reported || overload.function->constructs) reported = std::move(fault);
  }
  throw Error({reported.value()});
}

size_t parameter_named(const ast::Function& function, std::string_view label);

// In the order of the parameters, with T{} for those that are left out. There is no label_fault.
template <class T>
std::vector<T> in_order(const ast::Function& function, const Labels& labels, std::vector<T> arguments) {
  if (labels.empty()) return arguments;
  const size_t placed = arguments.size() - labels.size();
  std::vector<T> ordered(function.parameters.size() - function.parameters.back().takes_rest);
  for (size_t i = 0; i < arguments.size(); ++i)
    ordered[i < placed ? i : parameter_named(function, labels[i - placed])] = std::move(arguments[i]);
  return ordered;
}

}  // namespace qc
