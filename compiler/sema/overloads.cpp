#include "compiler/sema/overloads.h"

#include "compiler/sema/arity.h"

namespace qc {
namespace {

using Kind = ast::TypeSpec::Kind;

constexpr int needs_default = 1;
constexpr int generic = 1;
constexpr int widening = 2;
constexpr int untyped = 4;
constexpr int narrowing = 6;
constexpr int added_dimension = 8;
constexpr int dropped_dimension = 32;
constexpr int last_resort = 128;

std::optional<int> element_cost(Type from, Type to) {
  if (from == to || (from == Type::Bool && to == Type::I32)) return 0;
  if (is_complex(from) && !is_complex(to)) return std::nullopt;
  return from < to && is_complex(from) == is_complex(to) ? widening : narrowing;
}

bool is_numeric(Kind kind) { return kind == Kind::Number || kind == Kind::Array; }

std::optional<int> instance_cost(const ast::Class& given, const ast::TypeSpec& type) {
  if (type.kind == Kind::Instance && (type.of_class == &given || (type.is_reference && given.is_null())))
    return 0;
  // A field for a function starts as nullptr.
  return type.kind == Kind::Object || (type.kind == Kind::Function && given.is_null())
             ? std::optional(widening)
             : std::nullopt;
}

std::optional<int> conversion_cost(const ArgumentType& argument, const ast::TypeSpec& type, Type scalar) {
  const bool is_generic = !type.named.empty();
  if (type.kind == Kind::Any) return untyped - (is_generic ? generic : 0);
  const int added = type.rank - argument.extents.rank();
  const int rank_cost = added >= 0 ? added * added_dimension : -added * dropped_dimension;
  if (argument.kind == Kind::Instance) return instance_cost(*argument.of_class, type);
  if (argument.kind == Kind::Instances) {
    const bool suits = type.kind == Kind::Instances ? type.of_class == argument.of_class
                                                    : type.kind == Kind::Array && is_generic;
    return suits ? std::optional(rank_cost + (is_generic ? generic : 0)) : std::nullopt;
  }
  if (argument.kind == Kind::Cell && type.kind == Kind::Array && is_generic) return narrowing;
  if (!is_numeric(type.kind) || !is_numeric(argument.kind)) {
    return argument.kind == type.kind ? std::optional(0) : std::nullopt;
  }
  const std::optional<int> cost =
      is_generic ? generic : element_cost(argument.element, type.element_for(scalar));
  if (!cost) return std::nullopt;
  return *cost + rank_cost + (argument.kind == type.kind ? 0 : last_resort);
}

bool fits(const ArgumentType& argument, const ast::TypeSpec& type) {
  if (argument.is_fraction && needs_whole(type)) return false;
  if ((argument.kind != Kind::Array && argument.kind != Kind::Instances) || type.kind == Kind::Any)
    return true;
  if (type.length > 0 && argument.extents.all().count() != type.length) return false;
  return type.rank == 1 ? argument.extents.is_vector() : argument.extents.ends_before(type.rank);
}

}  // namespace

bool suits(const ArgumentType& argument, const ast::TypeSpec& type, Type scalar) {
  return conversion_cost(argument, type, scalar) && fits(argument, type);
}

std::optional<int> call_cost(const ast::Function& function, std::span<const ArgumentType> arguments,
                             Type scalar, const Labels& labels) {
  if (!labels.empty()) {
    if (label_fault(function, arguments.size(), labels)) return std::nullopt;
    return call_cost(function, in_order(function, labels, std::vector(arguments.begin(), arguments.end())),
                     scalar, {});
  }
  if (!Arity::of(function).allows(arguments.size())) return std::nullopt;
  int total = arguments.size() == function.parameters.size() ? 0 : needs_default;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Parameter& parameter = parameter_for(function, i);
    if (arguments[i].is_omitted()) {
      total += needs_default;
      continue;
    }
    const std::optional<int> cost =
        parameter.takes_rest ? narrowing : conversion_cost(arguments[i], parameter.type, scalar);
    if (!cost || (!parameter.takes_rest && !fits(arguments[i], parameter.type))) return std::nullopt;
    total += *cost;
  }
  return total;
}

}  // namespace qc
