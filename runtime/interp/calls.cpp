// Calls of the user's functions and of the library's.
#include <algorithm>

#include "runtime/core/console.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/launch_functions.h"
#include "runtime/interp/signature.h"

namespace qc::interp {
namespace {

using ast::ExprKind;
using Kind = ast::TypeSpec::Kind;

const ast::Parameter& parameter_for(const ast::Function& function, size_t argument) {
  return function.parameters[std::min(argument, function.parameters.size() - 1)];
}

// An array of one element serves as a number.
std::optional<int> argument_cost(const Value& value, const ast::Parameter& parameter, Type scalar) {
  constexpr int last_resort = 100;
  if (parameter.takes_rest) return last_resort;
  const bool unwraps = parameter.type.kind == Kind::Number && value.array() && value.array()->count() == 1;
  if (!unwraps) return conversion_cost(value, parameter.type, scalar);
  return conversion_cost(value.array()->get(0), parameter.type, scalar) ? std::optional(last_resort)
                                                                        : std::nullopt;
}

}  // namespace

bool Interpreter::call(const Expr& expr, Number& out) {
  const Expr& callee = *expr.operands[0];
  const Exprs arguments = Exprs(expr.operands).subspan(1);
  if (callee.kind == ExprKind::Name && callee.slot < 0) {
    if (const NamedFn* named = meaning(callee).elementwise_for(arguments.size())) {
      return elementwise(expr, named->fn, arguments, out);
    }
  }
  const size_t first = stack_.size();
  push_call(expr, 1);
  if (stack_.size() == first) {
    fail(expr.location, "{} gives no result",
         callee.text.empty() ? "the function" : fmt::format("`{}`", callee.text));
  }
  const Number* number = stack_[first].value.number();
  const bool is_number = number && set_number(out, *number);
  stack_.resize(is_number ? first : first + 1);
  return is_number;
}

void Interpreter::push_results(const Expr& expr, int wanted) {
  if (expr.kind == ExprKind::Call) return push_call(expr, wanted);
  // As in MATLAB, `tic` and `toc` need no brackets.
  const bool is_timer = expr.kind == ExprKind::Name && (expr.text == "tic" || expr.text == "toc");
  if (is_timer && !variable(expr)) return call_value(lookup(expr), stack_.size(), wanted, expr.location);
  push(expr);
}

void Interpreter::push_call(const Expr& expr, int wanted) {
  const Expr& callee = *expr.operands[0];
  const size_t first = stack_.size();
  if (callee.kind == ExprKind::Index && push_typed_zeros(expr)) return;
  const Meaning* named = callee.kind == ExprKind::Name && callee.slot < 0 ? &meaning(callee) : nullptr;
  if (named && named->value.closure()) {
    push_arguments(Exprs(expr.operands).subspan(1));
    at(expr);
    return call_named(*named, named->value, first, wanted, expr.location);
  }
  const Value function = value_of(callee);
  if (!function.closure()) fail_not_callable(callee, function);
  push_arguments(Exprs(expr.operands).subspan(1));
  at(expr);
  call_value(function, first, wanted, expr.location);
}

void Interpreter::push_arguments(Exprs arguments) {
  for (const ast::ExprPtr& argument : arguments) {
    push(*argument);
    if (!argument->annotation) continue;
    at(*argument);
    conform(force(stack_.back()), *argument->annotation, argument->text);
  }
}

// `cube[uint8](h,w,3)`
bool Interpreter::push_typed_zeros(const Expr& expr) {
  const Exprs parts = expr.operands[0]->operands;
  if (parts.size() != 2 || parts[0]->kind != ExprKind::Name || parts[1]->kind != ExprKind::Name ||
      variable(*parts[0])) {
    return false;
  }
  const std::string& form = parts[0]->text;
  if (form != "vec" && form != "mat" && form != "cube" && form != "cube{4}") return false;
  const size_t first = stack_.size();
  for (const ast::ExprPtr& part : parts) stack_.emplace_back(Value::of_string(part->text));
  push_arguments(Exprs(expr.operands).subspan(1));
  at(expr);
  call_builtin(*find_builtin("_typed_zeros"), first, 1, expr.location);
  return true;
}

void Interpreter::call_value(const Value& function, size_t first, int wanted, Location location) {
  static const Meaning users{.is_users = true};
  const Closure& closure = *function.closure();
  const bool is_library =
      closure.overloads.empty() || closure.overloads[0].function->location.file->is_library;
  call_named(is_library ? builtin_meaning(closure.name) : users, function, first, wanted, location);
}

void Interpreter::call_named(const Meaning& meaning, const Value& function, size_t first, int wanted,
                             Location location) {
  const size_t count = stack_.size() - first;
  if (const NamedFn* named = meaning.elementwise_for(count)) {
    Number number;
    if (apply_to_stack(named->fn, count, {}, false, number)) stack_.emplace_back(number);
    return;
  }
  if (meaning.reduction && count == 1 && reduce_top(*meaning.reduction, location)) return;

  // The library's functions leave the caller's arrays as they are.
  if (meaning.is_users) settle();
  for (size_t i = first; i < stack_.size(); ++i) force(stack_[i]);
  const Closure& closure = *function.closure();
  if (const Closure::Overload* overload = choose(closure, first)) {
    return invoke(function, *overload, first, wanted, location);
  }
  if (!meaning.builtin) fail_no_overload(closure, first);
  call_builtin(*meaning.builtin, first, wanted, location);
}

bool Interpreter::reduce_top(Reduction reduction, Location location) {
  Operand& top = stack_.back();
  if (!top.term && !top.value.array()) return false;
  const std::optional<Number> result = top.term ? arrays_.reduce(reduction, *top.term, location)
                                                : arrays_.reduce(reduction, term_of(top.value), location);
  if (result) top = Value(*result);
  return result.has_value();
}

void Interpreter::call_builtin(const Builtin& builtin, size_t first, int wanted, Location location) {
  const int count = static_cast<int>(stack_.size() - first);
  if (count < builtin.min_arguments || count > builtin.max_arguments) {
    fail("`{}` takes {}, not {}", builtin.name, argument_count(builtin.min_arguments, builtin.max_arguments),
         count);
  }
  if (launches_kernel(builtin) && !(location && location.file->is_library)) settle();
  std::vector<Value> arguments;
  arguments.reserve(count);
  for (size_t i = first; i < stack_.size(); ++i) arguments.push_back(std::move(force(stack_[i])));
  stack_.resize(first);
  for (Value& result : builtin.run({context_, builtin.name, arguments, wanted, location})) {
    stack_.emplace_back(std::move(result));
  }
}

const Closure::Overload* Interpreter::choose(const Closure& closure, size_t first) {
  const size_t count = stack_.size() - first;
  const Closure::Overload* best = nullptr;
  int least_cost = 0;
  for (const Closure::Overload& overload : closure.overloads) {
    const ast::Function& function = *overload.function;
    if (!takes(function, count)) continue;
    // Of two that suit equally, the one that needs no default wins.
    std::optional<int> cost = count == function.parameters.size() ? 0 : 1;
    for (size_t i = 0; cost && i < count; ++i) {
      const std::optional<int> one =
          argument_cost(stack_[first + i].value, parameter_for(function, i), scalar_);
      cost = one ? std::optional(*cost + 2 * *one) : std::nullopt;
    }
    if (cost && (!best || *cost < least_cost)) {
      best = &overload;
      least_cost = *cost;
    }
  }
  return best;
}

void Interpreter::invoke(const Value& self, const Closure::Overload& overload, size_t first, int wanted,
                         Location location) {
  const ast::Function& function = *overload.function;
  if (function.kind == ast::FunctionKind::Kernel) {
    throw Error({}, "a kernel cannot be called", "launch it with parallel_do(dims, arguments..., kernel)");
  }
  check_depth();
  poll_interrupt();
  const size_t depth = calls_.size();
  if (locals_.size() == depth) locals_.emplace_back();
  locals_[depth].resize(function.slot_names.size());
  calls_.push_back({&function, location});
  const Location* call_place = here_;
  const size_t settled = function.location.file->is_library ? frame_.settled : first;
  const Frame caller = std::exchange(frame_, {&function, locals_[depth].data(), settled});

  const bool is_nested = !overload.captures.empty();
  for (size_t i = 0; i < function.captures.size(); ++i) {
    const ast::Capture& capture = function.captures[i];
    frame_.slots[capture.slot] =
        is_nested ? overload.captures[i] : variables(*function.module)[capture.outer_slot];
  }
  if (function.self_slot >= 0) frame_.slots[function.self_slot] = self;
  bind_arguments(function, first);
  if (run(function.body) != Flow::Return && function.result) {
    push_results(*function.result, wanted);
    for (size_t i = first; i < stack_.size(); ++i) force(stack_[i]);
  }
  push_outputs(function, wanted);

  frame_ = caller;
  here_ = call_place;
  calls_.pop_back();
  locals_[depth].clear();
}

void Interpreter::bind_arguments(const ast::Function& function, size_t first) {
  const size_t count = stack_.size() - first;
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    const ast::Parameter& parameter = function.parameters[i];
    Value& slot = frame_.slots[parameter.slot];
    if (parameter.takes_rest) {
      auto rest = std::make_shared<Cell>();
      for (size_t k = i; k < count; ++k) rest->items.push_back(std::move(stack_[first + k].value));
      slot = std::move(rest);
      break;
    }
    slot = i < count ? std::move(stack_[first + i].value) : value_of(*parameter.default_value);
    if (parameter.type.kind != Kind::Any) conform(slot, parameter.type, parameter.name);
  }
  stack_.resize(first);
}

void Interpreter::push_outputs(const ast::Function& function, int wanted) {
  for (int i = 0; i < std::ssize(function.outputs); ++i) {
    const ast::Parameter& output = function.outputs[i];
    Value& value = frame_.slots[output.slot];
    if (value.is_defined()) {
      stack_.emplace_back(std::move(value));
    } else if (i < wanted) {
      fail(output.location, "`{}` ends without assigning its result `{}`", function.name, output.name);
    } else {
      return;
    }
  }
}

std::vector<Value> Interpreter::call_from_outside(const Value& function, std::span<const Value> arguments,
                                                  int wanted, Location location) {
  if (!function.closure()) fail("{} cannot be called", describe(function, scalar_));
  const size_t first = stack_.size();
  for (const Value& argument : arguments) stack_.emplace_back(argument);
  call_value(function, first, wanted, location);
  std::vector<Value> results;
  for (size_t i = first; i < stack_.size(); ++i) results.push_back(std::move(force(stack_[i])));
  stack_.resize(first);
  return results;
}

void Interpreter::check_depth() const {
  const bool is_stack_full = static_cast<const char*>(__builtin_frame_address(0)) < stack_floor_;
  if (calls_.size() < max_call_depth && !is_stack_full) return;
  throw Error({},
              fmt::format("the recursion is too deep: the limit is {} nested calls{}", calls_.size(),
                          is_stack_full ? " on this thread's stack" : ""),
              "check that it has a case that ends it");
}

void Interpreter::fail_no_overload(const Closure& closure, size_t first) {
  const size_t count = stack_.size() - first;
  if (closure.overloads.empty()) {
    const auto named = std::ranges::find(elementwise_functions(), closure.name, &NamedFn::name);
    if (named == elementwise_functions().end()) fail("`{}` is not defined", closure.name);
    fail("`{}` takes {}, not {}", closure.name, argument_count(named->min_arguments, named->max_arguments),
         count);
  }
  if (closure.overloads.size() == 1) {
    const ast::Function& function = *closure.overloads[0].function;
    if (!takes(function, count))
      fail("`{}` takes {}, not {}", signature(function), argument_count(function), count);
    for (size_t i = 0; i < count; ++i) {
      const ast::Parameter& parameter = parameter_for(function, i);
      const Value& value = stack_[first + i].value;
      if (argument_cost(value, parameter, scalar_)) continue;
      fail("the argument `{}` of `{}` is {}, not {}", parameter.name, signature(function),
           describe(value, scalar_), parameter.type.text);
    }
  }
  std::string given;
  for (size_t i = first; i < stack_.size(); ++i)
    given += (i > first ? ", " : "") + describe(stack_[i].value, scalar_);
  Error error(fmt::format("no form of `{}` takes {}", closure.name,
                          count == 0 ? "no arguments" : "these arguments: " + given));
  for (const Closure::Overload& overload : closure.overloads) {
    const Location defined = overload.function->location;
    error.first().notes.push_back(
        {defined.file->is_library ? Location{} : defined, "there is " + signature(*overload.function)});
  }
  throw std::move(error);
}

void Interpreter::fail_not_callable(const Expr& callee, const Value& value) const {
  const std::string name = callee.kind == ExprKind::Name ? fmt::format("`{}`", callee.text) : "this";
  std::string fix;
  if (value.array() || value.cell() || value.string()) {
    fix = fmt::format("index with square brackets, counting from 0: the first element is `{}[0]`",
                      callee.text.empty() ? "x" : callee.text);
  }
  throw Error(callee.location, fmt::format("{} is {}, not a function", name, describe(value, scalar_)), fix);
}

}  // namespace qc::interp
