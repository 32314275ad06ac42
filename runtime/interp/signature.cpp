#include "runtime/interp/signature.h"

#include <cmath>

#include "runtime/builtins/builtin.h"
#include "runtime/builtins/format.h"
#include "runtime/interp/arrays/term.h"

namespace qc::interp {
namespace {

using Kind = ast::TypeSpec::Kind;

// An untyped parameter is a worse match than a widening, and a better one than a change of shape.
constexpr int widening = 1;
constexpr int untyped = 2;
constexpr int narrowing = 3;
constexpr int reshaping = 4;

int least_arguments(const ast::Function& function) {
  int count = static_cast<int>(function.parameters.size());
  while (count > 0 &&
         (function.parameters[count - 1].default_value || function.parameters[count - 1].takes_rest)) {
    --count;
  }
  return count;
}

int most_arguments(const ast::Function& function) {
  const bool takes_rest = !function.parameters.empty() && function.parameters.back().takes_rest;
  return takes_rest ? Builtin::any_count : static_cast<int>(function.parameters.size());
}

std::optional<int> element_cost(Type from, Type to) {
  if (from == to || (from == Type::Bool && to == Type::I32)) return 0;
  if (is_complex(from) && !is_complex(to)) return std::nullopt;
  return from < to && is_complex(from) == is_complex(to) ? widening : narrowing;
}

std::optional<int> number_cost(const Number& number, Type to) {
  const bool has_fraction = is_float(number.type) && number.real != std::floor(number.real);
  // The sized integer types round, as their conversions do.
  return to == Type::I32 && has_fraction ? std::nullopt : element_cost(number.type, to);
}

bool shape_suits(const Shape& shape, const ast::TypeSpec& type) {
  if (type.length > 0 && shape.count() != type.length) return false;
  if (type.rank == 1) return is_vector(shape);
  for (int d = type.rank; d < shape.rank; ++d) {
    if (shape[d] != 1) return false;
  }
  return true;
}

std::optional<int> array_cost(const Array& array, const ast::TypeSpec& type, Type scalar) {
  const std::optional<int> cost = element_cost(array.type(), type.element_for(scalar));
  if (!cost || !shape_suits(array.shape(), type)) return std::nullopt;
  return *cost + reshaping * std::abs(array.rank() - type.rank);
}

}  // namespace

bool takes(const ast::Function& function, size_t count) {
  const auto given = static_cast<int>(count);
  return count == function.parameters.size() ||
         (given >= least_arguments(function) && given <= most_arguments(function));
}

std::optional<int> conversion_cost(const Value& value, const ast::TypeSpec& type, Type scalar) {
  const auto exact_if = [](bool suits) { return suits ? std::optional(0) : std::nullopt; };
  switch (type.kind) {
    case Kind::Any: return untyped;
    case Kind::Number:
      return value.number() ? number_cost(*value.number(), type.element_for(scalar)) : std::nullopt;
    case Kind::Array: return value.array() ? array_cost(*value.array(), type, scalar) : std::nullopt;
    case Kind::String: return exact_if(value.string());
    case Kind::Function: return exact_if(value.closure());
    case Kind::Cell: return exact_if(value.cell());
    case Kind::Object: return exact_if(value.object());
  }
  return std::nullopt;
}

std::string signature(const ast::Function& function) {
  std::string list;
  for (const ast::Parameter& parameter : function.parameters) {
    list +=
        fmt::format("{}{}{}", list.empty() ? "" : ", ", parameter.takes_rest ? "..." : "", parameter.name);
    if (parameter.type.kind != Kind::Any) list += " : " + parameter.type.text;
  }
  return function.name.empty() ? fmt::format("({}) -> ...", list)
                               : fmt::format("{}({})", function.name, list);
}

std::string argument_count(int least, int most) {
  const std::string_view noun = (most >= Builtin::any_count ? least : most) == 1 ? "argument" : "arguments";
  if (most >= Builtin::any_count) return fmt::format("at least {} {}", least, noun);
  if (least == most) return fmt::format("{} {}", least, noun);
  return fmt::format("{} {} {} {}", least, most == least + 1 ? "or" : "to", most, noun);
}

std::string argument_count(const ast::Function& function) {
  return argument_count(least_arguments(function), most_arguments(function));
}

std::string describe(const Value& value, Type scalar) {
  const std::string type = type_text(value, scalar);
  if (value.number()) return fmt::format("the {} {}", type, value.number()->text());
  const std::string text =
      fmt::format("{} {}", type.starts_with('i') || type.starts_with('o') ? "an" : "a", type);
  return value.array() ? fmt::format("{} of size {}", text, size_text(value.array()->shape())) : text;
}

}  // namespace qc::interp
