// Calls of the user's functions and of the library's.
#include <algorithm>

#include "compiler/sema/arity.h"
#include "compiler/sema/fields.h"
#include "compiler/sema/foreign_names.h"
#include "compiler/sema/library_index.h"
#include "runtime/builtins/help.h"
#include "runtime/builtins/unwritten.h"
#include "runtime/core/console.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/known_names.h"
#include "runtime/interp/launch_functions.h"

namespace qc::interp {
namespace {

using ast::ExprKind;
using Kind = ast::TypeSpec::Kind;

// Of one function of the user's, with an argument for each parameter.
bool is_plain_call(const Value& function, std::span<const ast::ExprPtr> arguments) {
  if (!function.closure() || function.closure()->overloads.size() != 1) return false;
  const ast::Function& callee = *function.closure()->overloads[0].function;
  return callee.kind != ast::FunctionKind::Kernel && !callee.location.file->is_library &&
         callee.parameters.size() == arguments.size() && callee.generics.empty() &&
         (arguments.empty() || (!callee.parameters.back().takes_rest && arguments.back()->label.empty()));
}

// Whether the function may change an element that was copied out of an array for it; see call_written().
bool needs_a_look(const Closure& plain, std::span<const ast::ExprPtr> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Class* own = plain.overloads[0].function->parameters[i].type.of_class;
    if (own && !own->columns.empty() && own->kind == ast::Class::Kind::Mutable &&
        arguments[i]->kind == ExprKind::Index)
      return true;
  }
  return false;
}

// Whether there is no choice of overloads, and no type to look at.
bool takes_any(const Closure& closure, size_t count) {
  if (closure.overloads.size() != 1) return false;
  const std::vector<ast::Parameter>& parameters = closure.overloads[0].function->parameters;
  return parameters.size() == count && std::ranges::all_of(parameters, [](const ast::Parameter& parameter) {
           return parameter.type.kind == Kind::Any && !parameter.takes_rest;
         });
}

bool needs_no_arguments(const Closure& closure) {
  if (closure.overloads.empty()) {
    const Builtin* builtin = find_builtin(closure.name);
    return builtin && builtin->min_arguments == 0;
  }
  return std::ranges::any_of(closure.overloads, [](const Closure::Overload& overload) {
    return Arity::of(*overload.function).allows(0);
  });
}

[[noreturn]] void fail_builtin_arity(const std::string& name, size_t count) {
  const auto known = builtin_arities().find(name);
  if (known == builtin_arities().end()) fail("`{}` is not defined", name);
  throw Error({}, fmt::format("`{}` takes {}, not {}", name, known->second.text(), count), usage_fix(name));
}

// The first argument whose value its parameter cannot take.
std::optional<size_t> first_unsuitable(const ast::Function& function, std::span<const Operand> arguments,
                                       Type scalar) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Parameter& parameter = parameter_for(function, i);
    if (!parameter.takes_rest && !suits(arguments[i].value, parameter.type, scalar)) return i;
  }
  return std::nullopt;
}

}  // namespace

Interpreter::CallSite Interpreter::resolve(const Expr& call) {
  using Route = CallSite::Route;
  const Expr& callee = *call.operands[0];
  if (callee.kind != ExprKind::Name || callee.slot >= 0) return {&call};
  const Meaning& named = meaning(*frame_.function->module, callee.text);
  if (!named.value.closure()) return {&call};
  if (has_labels(call)) return {&call, &named, Route::General};
  const Exprs arguments = Exprs(call.operands).subspan(1);
  if (const Fn* fn = named.elementwise_for(arguments.size())) return {&call, &named, Route::Elementwise, *fn};
  if (named.builtin && named.value.closure()->overloads.empty())
    return {&call, &named,
            named.builtin->name == "numel" && arguments.size() == 1 ? Route::Count : Route::Builtin};
  if (!is_plain_call(named.value, arguments) || needs_a_look(*named.value.closure(), arguments) ||
      (are_class_methods(named.value.closure()->overloads, &Closure::Overload::function) &&
       library_meaning(callee.text).value.is_defined()))
    return {&call, &named, Route::General};
  return {.call = &call, .meaning = &named, .route = Route::Plain, .plain = PlainCallee::of(named.value)};
}

Interpreter::PlainCallee Interpreter::PlainCallee::of(const Value& closure) {
  const Closure::Overload& overload = closure.closure()->overloads[0];
  return {&closure, &overload, overload.function, overload.function->slot_names.size()};
}

bool Interpreter::call(const Expr& expr, Number& out) {
  const CallSite& known = sites_[site_index(expr)];
  return known.call == &expr && known.route == CallSite::Route::Plain ? call_directly(expr, known.plain, out)
                                                                      : call_otherwise(expr, out);
}

[[gnu::noinline]] bool Interpreter::call_otherwise(const Expr& expr, Number& out) {
  using Route = CallSite::Route;
  const Exprs arguments = Exprs(expr.operands).subspan(1);
  const CallSite& known = site(expr);
  if (known.route == Route::Elementwise) return call_elementwise(expr, known.fn, out);
  if (known.route == Route::Plain) return call_directly(expr, known.plain, out);
  if (known.route == Route::Count || known.route == Route::Builtin) {
    const Builtin& builtin = *known.meaning->builtin;
    return (known.route == Route::Count && peek_count(*arguments[0], out)) ||
           call_builtin_directly(expr, builtin, out);
  }
  const Value* function = variable(*expr.operands[0]);
  if (function && is_plain_call(*function, arguments))
    return call_directly(expr, PlainCallee::of(*function), out);
  const size_t first = stack_.size();
  push_call(expr, 1);
  return first_result(expr, first, out);
}

bool Interpreter::first_result(const Expr& call, size_t first, Number& out) {
  if (stack_.size() == first) {
    const std::string& name = call.operands[0]->text;
    fail(call.location, "{} gives no result", name.empty() ? "the function" : fmt::format("`{}`", name));
  }
  const Number* number = stack_[first].value.number();
  const bool is_number = number && set_number(out, *number);
  stack_.resize(is_number ? first : first + 1);
  return is_number;
}

// `finish` runs in the function's frame once its captures are there.
template <class Finish>
void Interpreter::run_function(const Value& self, const Closure::Overload& overload, Locals& locals,
                               const Location& location, const Finish& finish) {
  const ast::Function& function = *overload.function;
  if (calls_.size() >= max_call_depth || static_cast<const char*>(__builtin_frame_address(0)) < stack_floor_)
    fail_too_deep();
  poll_interrupt();
  const bool is_nested = !overload.captures.empty();
  for (size_t i = 0; i < function.captures.size(); ++i) {
    const ast::Capture& capture = function.captures[i];
    locals[capture.slot] = is_nested ? overload.captures[i] : variables(*function.module)[capture.outer_slot];
  }
  if (function.self_slot >= 0) locals[function.self_slot] = self;

  // The library's functions leave the caller's arrays as they are.
  const bool is_library = function.location.file->is_library;
  if (frame_.settled < stack_.size() && !is_library) settle();
  const ActiveCall active{&function, &locals[0], location};
  calls_.push_back(active);
  const Location* call_place = here_;
  const Frame caller = std::exchange(
      frame_, {&function, &locals[0], is_library ? frame_.settled : stack_.size(), changes_.size()});
  // Unlike a `catch`, this does not throw again at each level.
  struct Unwinding {
    Interpreter& self;
    Locals* locals;
    ~Unwinding() {
      if (locals) self.keep_failed_call(locals->all().data());
    }
  } unwinding{*this, &locals};
  finish();
  unwinding.locals = nullptr;
  if (changes_.size() > frame_.first_change) restore_declared(frame_.first_change);
  frame_ = caller;
  here_ = call_place;
  calls_.pop_back();
}

void Interpreter::compute_into(Value& slot, const Expr& argument) {
  Number room;
  if (const Value* held = variable(argument); held && !held->number()) {
    slot = *held;
  } else if (argument.kind == ExprKind::String) {
    slot = literal(argument);
  } else if (const Number* number = find_number(argument, room)) {
    set_value(slot, *number);
  } else {
    slot = std::move(force(stack_.back()));
    stack_.pop_back();
  }
  if (argument.annotation) conform(slot, *argument.annotation, argument.text);
}

bool Interpreter::call_builtin_directly(const Expr& expr, const Builtin& builtin, Number& out) {
  Locals arguments(expr.operands.size() - 1);
  for (size_t i = 1; i < expr.operands.size(); ++i) compute_into(arguments[i - 1], *expr.operands[i]);
  at(expr);
  std::vector<Value> results = run_builtin(builtin, arguments.all(), 1, expr.location);
  if (results.empty()) return first_result(expr, stack_.size(), out);
  if (const Number* number = results.front().number()) return set_number(out, *number);
  stack_.emplace_back(std::move(results.front()));
  return false;
}

// The commonest call, with the arguments put straight in their slots.
bool Interpreter::call_directly(const Expr& expr, const PlainCallee& plain, Number& out) {
  // Computing an argument may give the site's entry to another call.
  const Value& function = *plain.self;
  const Closure::Overload& overload = *plain.overload;
  const ast::Function& callee = *plain.function;
  Locals locals(plain.slots);
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const ast::Parameter& parameter = callee.parameters[i];
    Value& slot = locals[parameter.slot];
    compute_into(slot, *expr.operands[i + 1]);
    at(expr);
    if (parameter.type.kind != Kind::Any) conform(slot, parameter.type, parameter.name);
  }
  at(expr);
  const size_t first = stack_.size();
  bool is_number = false;
  run_function(function, overload, locals, expr.location, [&] {
    if (run(callee.body) != Flow::Return && callee.result) {
      is_number = compute(*callee.result, out);
      if (!is_number) force(stack_.back());
    } else if (!callee.outputs.empty() && locals[callee.outputs[0].slot].number()) {
      is_number = set_number(out, *locals[callee.outputs[0].slot].number());
    } else {
      push_outputs(callee, 1);
    }
  });
  return is_number || first_result(expr, first, out);
}

void Interpreter::push_results(const Expr& expr, int wanted) {
  expr.kind == ExprKind::Call ? push_call(expr, wanted) : push(expr);
}

// As in MATLAB, a function that needs no arguments needs no brackets as a statement.
void Interpreter::push_statement_results(const Expr& expr) {
  const Value named = expr.kind == ExprKind::Name ? lookup(expr) : Value();
  if (!named.closure() || named.closure()->name != expr.text || !needs_no_arguments(*named.closure()))
    return push_results(expr, 0);
  at(expr);
  call_value(named, stack_.size(), 0, expr.location);
}

void Interpreter::push_call(const Expr& expr, int wanted) {
  const Expr& callee = *expr.operands[0];
  const size_t first = stack_.size();
  const Meaning* named = site(expr).meaning;
  const Value function = named                            ? named->value
                         : callee.kind == ExprKind::Field ? method_or_field(callee)
                                                          : value_of(callee);
  if (!function.closure()) fail_not_callable(callee, function);
  const Meaning& meaning = named ? *named : meaning_of(*function.closure());
  if (const Fn* fn = has_labels(expr) ? nullptr : meaning.elementwise_for(expr.operands.size() - 1)) {
    Number number;
    if (call_elementwise(expr, *fn, number)) stack_.emplace_back(number);
    return;
  }
  if (meaning.builtin && meaning.builtin->name == "assert" && expr.operands.size() > 1 && !has_labels(expr) &&
      !expr.operands[1]->annotation)
    return call_assert(expr, *meaning.builtin);
  push_arguments(Exprs(expr.operands).subspan(1));
  at(expr);
  call_written(expr, meaning, function, first, wanted);
}

void Interpreter::push_arguments(Exprs arguments) {
  for (const ast::ExprPtr& argument : arguments) {
    push(*argument);
    if (!argument->annotation) continue;
    at(*argument);
    conform(force(stack_.back()), *argument->annotation, argument->text);
  }
}

const Meaning& Interpreter::meaning_of(const Closure& closure) {
  static const Meaning users;
  const bool is_library =
      closure.overloads.empty() || closure.overloads[0].function->location.file->is_library;
  return is_library ? builtin_meaning(closure.name) : users;
}

void Interpreter::call_value(const Value& function, size_t first, int wanted, Location location) {
  call_named(meaning_of(*function.closure()), function, first, wanted, location);
}

void Interpreter::call_named(const Meaning& meaning, const Value& function, size_t first, int wanted,
                             Location location) {
  const size_t count = stack_.size() - first;
  if (const Primitive* primitive = find_primitive(meaning.primitives, count)) {
    const Fn* fn = primitive->as<Fn>();
    if (!fn) return call_reduction(*primitive, first, location);
    Number number;
    if (apply_to_stack(*fn, count, {}, false, number)) stack_.emplace_back(number);
    return;
  }
  for (size_t i = first; i < stack_.size(); ++i) force(stack_[i]);
  const Closure& closure = *function.closure();
  if (takes_any(closure, count)) return invoke(function, closure.overloads[0], first, wanted, location);
  if (const Closure::Overload* overload = choose(closure, first, {})) {
    return invoke(function, *overload, first, wanted, location);
  }
  if (!meaning.builtin) fail_no_overload(closure, first);
  call_builtin(*meaning.builtin, first, wanted, location);
}

void Interpreter::call_builtin(const Builtin& builtin, size_t first, int wanted, Location location) {
  Locals arguments(stack_.size() - first);
  for (size_t i = first; i < stack_.size(); ++i) arguments[i - first] = std::move(force(stack_[i]));
  stack_.resize(first);
  for (Value& result : run_builtin(builtin, arguments.all(), wanted, location))
    stack_.emplace_back(std::move(result));
}

std::vector<Value> Interpreter::run_builtin(const Builtin& builtin, std::span<const Value> arguments,
                                            int wanted, Location location) {
  if (!Arity{builtin.min_arguments, builtin.max_arguments}.allows(arguments.size()))
    fail_builtin_arity(std::string(builtin.name), arguments.size());
  if (launches_kernel(builtin) && !(location && location.file->is_library)) settle();
  const Call call{context_, builtin.name, arguments, wanted, location};
  if (context_.options().check) require_written(call);
  const HostWork work(HostWork::Kind::Builtin, builtin.name);
  std::vector<Value> results = builtin.run(call);
  for (size_t i = 0; watches_nan() && !launches_kernel(builtin) && i < results.size(); ++i)
    NanCheck::whole(builtin.name, results[i], [&] { return OperandSummary::of_call(arguments); });
  return results;
}

const Closure::Overload* Interpreter::choose(const Closure& closure, size_t first, const Labels& labels) {
  if (closure.overloads.empty()) return nullptr;
  const std::span arguments = std::span(stack_).subspan(first);
  argument_types_.clear();
  for (size_t i = 0; i < arguments.size(); ++i)
    argument_types_.push_back(
        type_of(arguments[i].value, !labels.empty() || some_needs_whole(closure.overloads, i)));
  return choose_overload(closure.overloads, argument_types_, scalar_, labels, frame_.function);
}

void Interpreter::invoke(const Value& self, const Closure::Overload& overload, size_t first, int wanted,
                         Location location) {
  const ast::Function& function = *overload.function;
  if (function.kind == ast::FunctionKind::Kernel) {
    throw Error({}, "a kernel cannot be called", "launch it with parallel_do(dims, arguments..., kernel)");
  }
  if (!function.generics.empty()) {
    argument_types_.clear();
    for (const Operand& argument : std::span(stack_).subspan(first))
      argument_types_.push_back(type_of(argument.value, false));
    return invoke(self, {&program_.instantiate(function, argument_types_), overload.captures}, first, wanted,
                  location);
  }
  // The function takes its arguments off the stack.
  std::optional<OperandSummary> operands;
  if (watches_nan() && function.location.file->is_library && !is_private_name(function.name)) {
    std::vector<Value> arguments;
    for (const Operand& argument : std::span(stack_).subspan(first)) arguments.push_back(argument.value);
    arguments.push_back(self);
    operands = OperandSummary::of_call(arguments);
  }
  Locals locals(function.slot_names.size());
  run_function(self, overload, locals, location, [&] {
    bind_arguments(function, first);
    if (run(function.body) != Flow::Return && function.result) {
      push_results(*function.result, wanted);
      for (size_t i = first; i < stack_.size(); ++i) force(stack_[i]);
    }
    push_outputs(function, wanted);
  });
  for (size_t i = first; operands && i < std::min(stack_.size(), first + std::max(wanted, 1)); ++i)
    NanCheck::whole(function.name, stack_[i].value, [&] { return *operands; });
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
    const bool is_given = i < count && (stack_[first + i].value.is_defined() || !parameter.default_value);
    slot = is_given ? std::move(stack_[first + i].value) : value_of(*parameter.default_value);
    if (parameter.type.kind != Kind::Any) conform(slot, parameter.type, parameter.name);
  }
  stack_.resize(first);
  frame_.settled = std::min(frame_.settled, first);
}

void Interpreter::push_outputs(const ast::Function& function, int wanted) {
  if (function.constructs) stack_.emplace_back(construct(function));
  for (int i = 0; i < std::ssize(function.outputs); ++i) {
    const ast::Parameter& output = function.outputs[i];
    Value& value = frame_.slots[output.slot];
    if (value.array() && output.type.is_result && output.type.rank > 0 &&
        value.array()->rank() > output.type.rank && !suits(value, output.type, scalar_)) {
      here_ = &output.location;
      fail_to_suit(value, output.type, output.name, scalar_);
    }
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

void Interpreter::fail_too_deep() const {
  throw Error({},
              fmt::format("the recursion is too deep: the limit is {} nested calls{}", calls_.size(),
                          calls_.size() < max_call_depth ? " on this thread's stack" : ""),
              "check that it has a case that ends it");
}

void Interpreter::fail_no_overload(const Closure& closure, size_t first) {
  const size_t count = stack_.size() - first;
  if (closure.overloads.empty()) fail_builtin_arity(closure.name, count);
  const bool is_library = closure.overloads[0].function->location.file->is_library;
  const std::string fix = is_library ? usage_fix(closure.name) : "";
  if (closure.overloads.size() == 1) {
    const ast::Function& function = *closure.overloads[0].function;
    const Arity arity = Arity::of(function);
    if (!arity.allows(count))
      throw Error({}, fmt::format("`{}` takes {}, not {}", signature(function), arity.text(), count), fix);
    if (const auto i = first_unsuitable(function, std::span(stack_).subspan(first), scalar_)) {
      const ast::Parameter& parameter = function.parameters[*i];
      if (stack_[first + *i].value.object() && parameter.type.of_class)
        fail_to_suit(stack_[first + *i].value, parameter.type, parameter.name, scalar_);
      fail("`{}` is declared as {} in `{}`, but gets {}", parameter.name, parameter.type.text,
           signature(function), describe(stack_[first + *i].value, scalar_));
    }
  }
  std::string given;
  for (size_t i = first; i < stack_.size(); ++i)
    given += (i > first ? ", " : "") + describe(stack_[i].value, scalar_);
  Error error({},
              fmt::format("no form of `{}` takes {}", closure.name,
                          count == 0 ? "no arguments" : "these arguments: " + given),
              fix);
  for (const Closure::Overload& overload : closure.overloads) {
    if (!is_library)
      error.first().notes.push_back(
          {overload.function->location, "there is " + signature(*overload.function)});
  }
  throw std::move(error);
}

void Interpreter::fail_not_callable(const Expr& callee, const Value& value) const {
  const std::string name =
      callee.text.empty() || callee.kind == ExprKind::String ? "this" : fmt::format("`{}`", callee.text);
  const int rank = value.array()              ? value.array()->rank()
                   : value.cell()             ? value.cell()->shape().rank
                   : is_instance_array(value) ? value.object()->shape().rank
                                              : value.string() != nullptr;
  const std::string fix =
      rank > 0 ? square_brackets_fix(callee.kind == ExprKind::Name ? callee.text : "", rank) : "";
  throw Error(callee.location, fmt::format("{} is {}, not a function", name, describe(value, scalar_)), fix);
}

}  // namespace qc::interp
