#include <algorithm>
#include <utility>

#include "compiler/lower/lowering.h"
#include "compiler/sema/arity.h"
#include "compiler/sema/fields.h"
#include "compiler/sema/foreign_names.h"
#include "compiler/sema/overloads.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using Kind = Symbol::Kind;

constexpr size_t max_call_depth = 64;

// The others only make, measure or move elements, some of which may be unwritten.
bool does_arithmetic(const Primitive& primitive) {
  const Intrinsic* which = primitive.as<Intrinsic>();
  return which ? *which == Intrinsic::Median || *which == Intrinsic::Dotprod : !primitive.as<Maker>();
}

}  // namespace

Symbol Lowering::method_or_field(const ast::Expr& target, std::vector<Symbol>& arguments) {
  const Place self = place_of(*target.operands[0]);
  const ast::Class* own = self.of_class();
  const ast::Module& module = *frame().function.module;
  const Path path{.kind = Path::Kind::Field, .parent = self.value.input, .name = target.text};
  const bool is_field = self.value.is(Kind::Record) ? !inputs.resolve(path).is(Kind::Undefined)
                                                    : own && own->find(target.text) >= 0;
  Callable methods{target.text};
  for (const ast::Function* function : program_.find_methods(module, own, target.text))
    methods.overloads.push_back({function});
  const Symbol nested = target.slot < 0 ? Symbol{} : resolve(frame().slots[target.slot]);
  if (nested.is(Kind::Function)) methods = *nested.callable;
  if (is_field || (methods.overloads.empty() && !own)) return value_at(field_in(self, target.text));
  if (methods.overloads.empty())
    throw Error({explain_missing_method(*own, target.text, program_.method_names(module, *own))});
  arguments.push_back(arrays.named(argument_at(self), target.operands[0].get()));
  arguments.back().has_other_name |= arguments.back().has_elements();
  return {.kind = Kind::Function, .callable = std::make_shared<Callable>(std::move(methods))};
}

Symbol Lowering::callee(const ast::Expr& target, std::vector<Symbol>& arguments) {
  const bool is_variable = target.kind != ExprKind::Name ||
                           (target.slot >= 0 && !resolve(frame().slots[target.slot]).is(Kind::Undefined));
  if (!is_variable && program_.find_function(*frame().function.module, target.text).empty())
    return {.kind = Kind::Function, .callable = std::make_shared<Callable>(Callable{target.text})};
  Symbol function = target.kind == ExprKind::Field ? method_or_field(target, arguments) : evaluate(target);
  if (function.is(Kind::Function)) return function;
  throw Error({}, fmt::format("`{}` is {}, not a function", target.text, function.description()),
              function.has_elements() ? square_brackets_fix(target.text, function.rank()) : "");
}

// Undefined if compiled code knows none of this name.
Symbol Lowering::library_function(const std::string& name) {
  Callable callable{name};
  for (const ast::Function* function : program_.find_library_function(name))
    callable.overloads.push_back({function});
  if (callable.overloads.empty() && primitives_named(name).empty()) return {};
  return {.kind = Kind::Function, .callable = std::make_shared<Callable>(std::move(callable))};
}

std::vector<Symbol> Lowering::call(const ast::Expr& expr, int wanted) {
  std::vector<Symbol> arguments;
  Symbol function = callee(*expr.operands[0], arguments);
  const std::span sources = std::span(expr.operands).subspan(1);
  const auto primitive_of = [&](const Callable& callable) -> const Primitive* {
    const ast::Function* first = callable.overloads.empty() ? nullptr : callable.overloads[0].function;
    if (first && (!first->location.file->is_library || first->enclosing)) return nullptr;
    if (has_labels(expr)) throw Error({explain_library_labels(callable.name)});
    return find_primitive(callable.name, sources.size());
  };
  const Primitive* primitive = primitive_of(*function.callable);
  if (const Fn* fn = primitive ? primitive->as<Fn>() : nullptr) {
    const ast::ElementwiseCall elementwise(*fn, expr);
    for (const ast::ExprPtr& source : elementwise.operands) arguments.push_back(operand(*source));
    return {arrays.map(elementwise.fn, std::move(arguments))};
  }
  if (primitive && primitive->name == "assert" && wanted == 0 && try_assert_with_values(sources))
    return {Symbol{}};
  for (const ast::ExprPtr& source : sources) {
    arguments.push_back(source->annotation ? evaluate_lazily(*source) : at(source->location, [&] {
      return argument_at(place_of(*source));
    }));
    if (!primitive) arguments.back() = arrays.named(std::move(arguments.back()), source.get());
    arguments.back().has_other_name |= !arguments.back().of_class && (source->kind == ExprKind::Name ||
                                                                      source->kind == ExprKind::Conditional);
  }
  if (expr.operands[0]->kind == ExprKind::Name &&
      are_class_methods(function.callable->overloads, &Callable::Overload::function)) {
    const Symbol library = library_function(function.callable->name);
    const auto suits_self = [&](const Callable::Overload& overload) {
      return !arguments.empty() &&
             suits(type_of(arguments[0]), overload.function->parameters[0].type, scalar_);
    };
    if (library.is(Kind::Function) && !has_labels(expr) &&
        std::ranges::none_of(function.callable->overloads, suits_self)) {
      function = library;
      primitive = primitive_of(*function.callable);
      if (primitive && primitive->as<Fn>()) return {arrays.map(*primitive->as<Fn>(), std::move(arguments))};
    }
  }
  const Callable& callable = *function.callable;
  if (const std::optional<Symbol> result =
          primitive ? call_primitive(*primitive, arguments, wanted) : std::nullopt) {
    if (wanted > 0 && result->is(Kind::Undefined)) fail("`{}` gives no value", callable.name);
    if (does_arithmetic(*primitive)) arrays.nans.check_whole(callable.name, arguments, *result);
    return {*result};
  }
  if (!callable.overloads.empty()) {
    const bool enters_library = callable.overloads[0].function->location.file->is_library &&
                                !frame().function.module->file->is_library;
    Call given{std::move(arguments), labels_of(expr)};
    return enters_library ? call_library(function, given, wanted)
                          : dispatch(function, std::move(given), wanted);
  }
  // The user knows the library's function, not those that it calls.
  const auto library =
      std::ranges::find_if(frames_, [](const Frame* f) { return f->function.location.file->is_library; });
  if (library != frames_.end()) fail("a kernel cannot call `{}`", (*library)->function.name);
  if (primitives_named(callable.name).empty()) fail("a kernel cannot call `{}`", callable.name);
  if (primitive) fail("a kernel cannot call `{}` on arguments of this kind", callable.name);
  fail("a kernel cannot call `{}` with {} argument{}", callable.name, sources.size(),
       sources.size() == 1 ? "" : "s");
}

// To the user it is one operation, so neither a NaN nor advice from inside it may show.
std::vector<Symbol> Lowering::call_library(const Symbol& callee, const Call& call, int wanted) {
  const std::string& name = callee.callable->name;
  const auto needs_a_cell = [](const Callable::Overload& overload) {
    return Arity::of(*overload.function).most == Arity::any;
  };
  if (std::ranges::all_of(callee.callable->overloads, needs_a_cell)) fail("a kernel cannot call `{}`", name);
  std::vector<Symbol> results;
  try {
    results = dispatch(callee, call, wanted);
  } catch (Error& error) {
    if (!error.first().fix.empty())
      error.first() = {error.first().location,
                       fmt::format("a kernel cannot call `{}` on these arguments", name)};
    throw;
  }
  for (const Symbol& result : results) arrays.nans.check_whole(name, call.arguments, result);
  return results;
}

void Lowering::bind_captures(Frame& frame, const Symbol& callee, const Callable::Overload& overload) {
  const ast::Function& function = *overload.function;
  for (size_t i = 0; i < function.captures.size(); ++i) {
    const auto [slot, outer_slot] = function.captures[i];
    if (function.enclosing) {
      frame.slots[slot] = overload.captures[i];
    } else if (!frames_.empty() && &frames_.front()->function == &function.module->top_level) {
      // A loop at the top level may itself have changed the variable.
      note_other_name(frames_.front()->slots[outer_slot], outer_slot);
      frame.slots[slot] = frames_.front()->slots[outer_slot];
      frame.slots[slot].has_other_name |= !frame.slots[slot].of_class;
    } else {
      frame.slots[slot] =
          Symbol::pending({Path::Kind::Global, -1, outer_slot, &function, function.slot_names[slot]});
    }
  }
  if (function.self_slot >= 0) frame.slots[function.self_slot] = callee;
}

Symbol Lowering::result_of(const ast::Function& function, const ast::Parameter& output) {
  Symbol& held = frame().slots[output.slot];
  if (resolve(held).is(Kind::Undefined))
    fail("`{}` never assigns its result `{}`", function.name, output.name);
  at(output.location, [&] {
    b.when(b.op(Op::Not, std::exchange(held.defined, ir::boolean(true))), [&] {
      arrays.fault({fmt::format("`{}` ends without assigning its result `{}`", function.name, output.name)});
    });
  });
  return coerce(variable({.kind = ExprKind::Name, .text = output.name, .slot = output.slot}), output.type,
                output.name);
}

std::vector<Symbol> Lowering::inline_call(const Symbol& callee, const Callable::Overload& overload, Call call,
                                          int wanted) {
  std::vector<Symbol> arguments = in_order(*overload.function, call.labels, std::move(call.arguments));
  std::vector<ArgumentType> types;
  for (size_t i = 0; i < arguments.size() && !overload.function->generics.empty(); ++i) {
    types.push_back(type_of(arguments[i]));
    if (is_host_ && (arguments[i].is_mixed() || arguments[i].small_type || arguments[i].may_be_number()))
      fail("the type that `{}` is called with depends on the path taken", overload.function->name);
  }
  const ast::Function& function = program_.instantiate(*overload.function, types);
  if (function.kind == ast::FunctionKind::Kernel)
    fail("`{}` is a kernel, which only parallel_do on the host can run", function.name);
  const bool is_active =
      std::any_of(frames_.begin(), frames_.end(), [&](const Frame* f) { return &f->function == &function; });
  if (is_active && !function.name.empty()) {
    throw Error({}, fmt::format("`{}` calls itself, and a kernel cannot hold recursion", function.name),
                "write it as a loop");
  }
  if (frames_.size() > max_call_depth)
    fail("calls in a kernel nest too deeply: the limit is {}", max_call_depth);
  if (std::any_of(function.parameters.begin(), function.parameters.end(),
                  [](const auto& p) { return p.takes_rest; })) {
    fail("`{}` takes any number of arguments, as a cell, which a kernel cannot make", function.name);
  }

  lend(function, arguments);
  Frame callee_frame(function);
  bind_captures(callee_frame, callee, overload);
  for (const auto which : {Frame::SeedsTaken, Frame::Fields}) callee_frame.flag(which) = frame().flag(which);
  std::vector<Symbol> results;
  within(callee_frame, [&] {
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      const ast::Parameter& parameter = function.parameters[i];
      const bool is_given = i < arguments.size() && !arguments[i].is(Kind::Undefined);
      Symbol value = is_given ? arguments[i] : evaluate(*parameter.default_value);
      value = function.constructs
                  ? as_field(std::move(value), parameter.type, parameter.name)
                  : coerce(arrays.named(std::move(value), &parameter), parameter.type, parameter.name);
      value.is_named = false;
      value.lender = -1;
      value.is_copy = false;
      callee_frame.slots[parameter.slot] = std::move(value);
    }
    if (function.constructs) results.push_back(construct(*function.constructs));
    run(function.body);
    if (function.result && function.result->kind == ExprKind::Call) {
      results = at(function.result->location, [&] { return this->call(*function.result, wanted); });
    } else if (function.result) {
      results.push_back(evaluate_lazily(*function.result));
    }
    for (size_t i = 0; i < function.outputs.size() && static_cast<int>(i) < wanted; ++i)
      results.push_back(result_of(function, function.outputs[i]));
  });
  for (Symbol& result : results) result.is_named = false;
  for (const auto which : {Frame::SeedsTaken, Frame::Fields}) frame().flag(which) = callee_frame.flag(which);
  take_back(function, arguments, results, callee_frame);
  if (wanted > 0 && results.empty()) fail("`{}` gives no value", function.name);
  return results;
}

}  // namespace qc::lower
