#include "compiler/sema/arity.h"

#include <fmt/core.h>

namespace qc {

Arity Arity::of(const ast::Function& function) {
  Arity arity{0, 0};
  for (const ast::Parameter& parameter : function.parameters) {
    arity.most = parameter.takes_rest ? any : arity.most + 1;
    if (!parameter.default_value && !parameter.takes_rest) arity.least = arity.most;
  }
  return arity;
}

std::string Arity::text() const {
  std::string_view noun = (most >= any ? least : most) == 1 ? "argument" : "arguments";
  if (most >= any) return fmt::format("at least {} {}", least, noun);
  if (least == most) return fmt::format("{} {}", least, noun);
  return fmt::format("{} {} {} {}", least, most == least + 1 ? "or" : "to", most, noun);
}

bool is_launch_parameter(std::string_view name) {
  return name == "pos" || name == "blkpos" || name == "blkdim" || name == "blkidx" || name == "blkcnt";
}

std::string signature(const ast::Function& function) {
  std::string list;
  for (const ast::Parameter& parameter : function.parameters) {
    list +=
        fmt::format("{}{}{}", list.empty() ? "" : ", ", parameter.takes_rest ? "..." : "", parameter.name);
    if (parameter.type.kind != ast::TypeSpec::Kind::Any || !parameter.type.named.empty())
      list += " : " + parameter.type.text;
  }
  return function.name.empty() ? fmt::format("({}) -> ...", list)
                               : fmt::format("{}({})", function.name, list);
}

}  // namespace qc
