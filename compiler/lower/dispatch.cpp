// Calls whose meaning depends on the path that led to them. The host looks at the values that it has: whether
// `c` is a number or a vector, an int or a scalar, whole or a fraction. Compiled code knows these only as
// flags, so it branches on them and lowers the call once for each case.

#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/sema/arity.h"

namespace qc::lower {
namespace {

using ir::Op;
using Kind = Symbol::Kind;
using Spec = ast::TypeSpec::Kind;

Symbol as_number(const Symbol& vector) {
  Symbol number = Symbol::of(vector.items[0]);
  number.small_type = vector.small_type;
  return number;
}

Symbol with_items(Symbol symbol, Element (Element::*as)() const) {
  for (Element& item : symbol.items) item = (item.*as)();
  symbol.type = symbol.items[0].type;
  if (symbol.type > Type::I32) symbol.small_type = {};
  return symbol;
}

}  // namespace

std::optional<Lowering::Cases> Lowering::cases_of(const Symbol& symbol) {
  if (symbol.may_be_number()) {
    Cases cases{symbol.is_vector, symbol, as_number(symbol)};
    cases.yes.is_vector = ir::boolean(true);
    return cases;
  }
  if (!symbol.is_mixed()) return std::nullopt;
  return Cases{symbol.items[0].is_wide, with_items(symbol, &Element::as_wide),
               with_items(symbol, &Element::as_narrow)};
}

Symbol Lowering::by_cases(const Symbol& symbol, const std::function<Symbol(const Symbol&)>& work) {
  const std::optional<Cases> cases = cases_of(symbol);
  if (!cases) return work(symbol);
  const auto side = [&](const Symbol& known) {
    return [&] { return std::vector{arrays.stored(by_cases(known, work))}; };
  };
  return branch(cases->condition, 1, side(cases->yes), side(cases->no)).front();
}

ArgumentType Lowering::type_of(const Symbol& argument) {
  if (argument.has_elements())
    return {argument.is(Kind::Number) ? Spec::Number : Spec::Array, argument.type, arrays.extents(argument)};
  if (argument.is(Kind::Instances))
    return {.kind = Spec::Instances,
            .extents = arrays.extents(members_.of(argument, 0)),
            .of_class = argument.of_class};
  if (argument.of_class) return {.kind = Spec::Instance, .of_class = argument.of_class};
  if (argument.is(Kind::Record))
    return {inputs.facts(argument.input).kind == Facts::Kind::Cell ? Spec::Cell : Spec::Object};
  return {argument.is(Kind::String)     ? Spec::String
          : argument.is(Kind::Function) ? Spec::Function
                                        : Spec::Any};
}

// Where none suits, it is one for coerce() to truncate for, or to complain of.
const Callable::Overload& Lowering::choose(const Callable& callable, const Call& call) {
  std::vector<ArgumentType> types;
  types.reserve(call.arguments.size());
  for (const Symbol& argument : call.arguments) types.push_back(type_of(argument));
  const auto best_now = [&] {
    return choose_overload(callable.overloads, types, scalar_, call.labels, &frame().function);
  };
  const Callable::Overload* if_whole = best_now();
  for (const auto& [argument, is_fraction] : call.fractions) types[argument].is_fraction = is_fraction;
  if (const Callable::Overload* best = best_now()) return *best;
  if (if_whole) return *if_whole;
  const size_t count = call.arguments.size();
  if (!call.labels.empty()) return first_with_labels(callable.overloads, count, call.labels);
  for (const Callable::Overload& overload : callable.overloads) {
    if (Arity::of(*overload.function).allows(count)) return overload;
  }
  fail("`{}` does not take {} argument{}", callable.name, count, count == 1 ? "" : "s");
}

// The first thing about the arguments that is still open.
std::optional<Lowering::CallCases> Lowering::cases_of(const Callable& callable, const Call& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Symbol& argument = call.arguments[i];
    if (const std::optional<Cases> cases = cases_of(argument)) {
      CallCases split{cases->condition, call, call};
      split.yes.arguments[i] = cases->yes;
      split.no.arguments[i] = cases->no;
      return split;
    }
    if (!argument.has_elements() || !is_float(argument.type) || call.fractions.contains(i) ||
        (call.labels.empty() && !some_needs_whole(callable.overloads, i)) ||
        !arrays.extents(argument).ends_before(0))
      continue;
    const ir::Value value = arrays.item(argument, ir::integer(0)).real;
    CallCases split{b.op(Op::Ne, value, b.op(Op::Floor, value)), call, call};
    split.yes.fractions[i] = true;
    split.no.fractions[i] = false;
    return split;
  }
  return std::nullopt;
}

// Null if it depends on the case.
const Callable::Overload* Lowering::only_choice(const Callable& callable, const Call& call) {
  const std::optional<CallCases> cases = cases_of(callable, call);
  if (!cases) return &choose(callable, call);
  const Callable::Overload* first = only_choice(callable, cases->yes);
  return first && first == only_choice(callable, cases->no) ? first : nullptr;
}

std::vector<Symbol> Lowering::dispatch(const Symbol& callee, Call call, int wanted) {
  const Callable& callable = *callee.callable;
  const auto takes_as_many = [&](const Callable::Overload& overload) {
    return takes_arguments(*overload.function, call.arguments.size(), call.labels);
  };
  if (std::ranges::count_if(callable.overloads, takes_as_many) < 2 || !splits_calls) {
    const Callable::Overload& only = choose(callable, call);
    return inline_call(callee, only, std::move(call), wanted);
  }

  for (Symbol& argument : call.arguments) {
    if (argument.small_type) argument = arrays.certain(argument);
  }
  if (const Callable::Overload* overload = only_choice(callable, call))
    return inline_call(callee, *overload, std::move(call), wanted);
  has_split_call = true;
  const CallCases cases = *cases_of(callable, call);
  const auto side = [&](const Call& known) {
    return [&] {
      std::vector<Symbol> results = dispatch(callee, known, wanted);
      for (Symbol& result : results) result = arrays.stored(std::move(result));
      return results;
    };
  };
  return branch(cases.condition, std::max(wanted, 0), side(cases.yes), side(cases.no));
}

}  // namespace qc::lower
