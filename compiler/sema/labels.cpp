#include "compiler/sema/labels.h"

#include <algorithm>

#include "compiler/sema/arity.h"
#include "compiler/sema/fields.h"
#include "compiler/support/spelling.h"

namespace qc {

Labels labels_of(const ast::Expr& call) {
  Labels labels;
  for (const ast::ExprPtr& operand : call.operands) {
    if (!operand->label.empty()) labels.push_back(operand->label);
  }
  return labels;
}

size_t parameter_named(const ast::Function& function, std::string_view label) {
  return std::ranges::find(function.parameters, label, &ast::Parameter::name) - function.parameters.begin();
}

std::optional<Diagnostic> label_fault(const ast::Function& function, size_t count, const Labels& labels) {
  const std::vector<ast::Parameter>& parameters = function.parameters;
  const size_t placed = count - labels.size();
  for (const std::string_view label : labels) {
    const size_t index = parameter_named(function, label);
    if (index == parameters.size() && function.constructs)
      return explain_missing_field(*function.constructs, std::string(label));
    if (index == parameters.size()) {
      std::vector<std::string> names;
      std::ranges::transform(parameters, std::back_inserter(names), &ast::Parameter::name);
      return Diagnostic{{},
                        fmt::format("`{}` has no parameter `{}`", signature(function), label),
                        did_you_mean(label, names)};
    }
    if (parameters[index].takes_rest)
      return Diagnostic{{}, fmt::format("`...{}` takes its arguments by their place, not by name", label)};
    if (index < placed) {
      return Diagnostic{{},
                        fmt::format("`{}` is given twice: as argument {} of `{}`, and by name", label,
                                    index + 1, signature(function))};
    }
  }
  for (size_t i = placed; i < parameters.size(); ++i) {
    const ast::Parameter& parameter = parameters[i];
    if (!parameter.default_value && !parameter.takes_rest &&
        std::ranges::count(labels, parameter.name) == 0) {
      return Diagnostic{{},
                        fmt::format("`{}` gets no value for `{}`", signature(function), parameter.name),
                        fmt::format("add `{} := ...`", parameter.name)};
    }
  }
  return std::nullopt;
}

bool takes_arguments(const ast::Function& function, size_t count, const Labels& labels) {
  return labels.empty() ? Arity::of(function).allows(count) : !label_fault(function, count, labels);
}

Diagnostic explain_library_labels(const std::string& function) {
  return {{},
          fmt::format("`{}` takes its arguments by their place, as all the library's functions do", function),
          "leave out the names and the `:=`"};
}

}  // namespace qc
