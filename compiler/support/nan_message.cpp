#include "compiler/support/nan_message.h"

#include <fmt/core.h>

#include "compiler/support/primitives.h"

namespace qc {
namespace {

std::string_view spelling(Fn fn) {
  switch (fn) {
    case Fn::Add: return "+";
    case Fn::Sub: return "-";
    case Fn::Mul: return "*";
    case Fn::Div: return "/";
    case Fn::Pow: return "^";
    default: break;
  }
  for (const Primitive& row : primitives()) {
    if (const Fn* own = row.as<Fn>(); own && *own == fn) return row.name;
  }
  return {};
}

std::string message(std::string_view operation, std::string_view operands) {
  return fmt::format("{} makes a NaN out of {}", operation.empty() ? "this" : fmt::format("`{}`", operation),
                     operands);
}

}  // namespace

std::string nan_message(Fn fn, std::span<const std::string> operands) {
  std::string list;
  for (size_t i = 0; i < operands.size(); ++i)
    list += (i == 0 ? "" : i + 1 < operands.size() ? ", " : " and ") + operands[i];
  return message(spelling(fn), list);
}

std::string nan_message(std::string_view operation, std::string_view least, std::string_view greatest) {
  return message(operation,
                 least.empty() ? "an empty array" : fmt::format("numbers from {} to {}", least, greatest));
}

}  // namespace qc
