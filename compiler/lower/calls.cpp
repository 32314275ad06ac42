#include <algorithm>
#include <utility>

#include "compiler/lower/lowering.h"
#include "compiler/sema/overloads.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using Kind = Symbol::Kind;
using Spec = ast::TypeSpec::Kind;

constexpr size_t max_call_depth = 64;

ArgumentType type_of(const Symbol& argument, const ast::TypeSpec& wanted) {
  if (argument.has_elements())
    return {argument.is(Kind::Number) ? Spec::Number : Spec::Array, argument.type, argument.rank()};
  if (argument.is(Kind::Record)) return {wanted.kind == Spec::Cell ? Spec::Cell : Spec::Object};
  return {argument.is(Kind::String)     ? Spec::String
          : argument.is(Kind::Function) ? Spec::Function
                                        : Spec::Any};
}

std::string arguments_text(size_t count) {
  return fmt::format("{} argument{}", count, count == 1 ? "" : "s");
}

std::vector<Symbol> as_narrow(std::vector<Symbol> arguments) {
  for (Symbol& argument : arguments) {
    if (!argument.items.empty()) argument.type = argument.items[0].as_narrow().type;
  }
  return arguments;
}

bool takes(const ast::Function& function, size_t count) {
  const auto& parameters = function.parameters;
  return count <= parameters.size() &&
         std::all_of(parameters.begin() + static_cast<long>(count), parameters.end(),
                     [](const auto& p) { return p.default_value != nullptr; });
}

}  // namespace

Symbol Lowering::coerce(Symbol value, const ast::TypeSpec& type, const std::string& name) {
  const auto mismatch = [&] {
    const char* detail = value.has_elements() && is_complex(value.type) ? " that is complex" : "";
    return Error(fmt::format("`{}` is declared as {}, but it gets {}{}", name, type.text, value.description(),
                             detail));
  };
  const Type element = type.element_for(scalar_);
  if (type.kind == Spec::Number) {
    if (!value.has_elements() || arrays.fixed_shape(value).count() != 1) throw mismatch();
    const Element given = arrays.item(value, ir::integer(0));
    if (is_host_ && element == Type::I32 && is_float(given.type)) {
      b.when(b.op(Op::Ne, given.real, b.op(Op::Floor, given.real)), [&] {
        arrays.fault({fmt::format("`{}` is declared as int, but gets the scalar ", name), ""}, {given});
      });
    }
    return Symbol::of(convert(b, given, element));
  }
  if (!conversion_cost(type_of(value, type), type, scalar_)) throw mismatch();
  if (type.kind != Spec::Array) return value;

  const bool is_repeated = type.length > 0 && value.is(Kind::Number);
  std::optional<Symbol> shaped =
      is_repeated ? arrays.of_items({type.length}, std::vector(type.length, value.items[0]))
                  : arrays.with_rank(value, type.rank);
  if (!shaped || (is_complex(value.type) && !is_complex(element))) throw mismatch();
  if (type.length > 0 && arrays.fixed_shape(*shaped).count() != type.length) throw mismatch();
  if (type.length > 0 && !is_host_) shaped = arrays.in_registers(*shaped);
  for (Element& item : shaped->items) item = convert(b, item, element);
  shaped->type = element;
  return *shaped;
}

std::vector<Symbol> Lowering::call(const ast::Expr& expr, int wanted) {
  const ast::Expr& target = *expr.operands[0];
  std::vector<Symbol> arguments;
  for (size_t i = 1; i < expr.operands.size(); ++i) arguments.push_back(evaluate(*expr.operands[i]));

  if (const std::optional<Symbol> made = typed_zeros(target, arguments)) return {*made};
  const bool is_variable = target.kind != ExprKind::Name ||
                           (target.slot >= 0 && !resolve(frame().slots[target.slot]).is(Kind::Undefined));
  const bool is_unknown =
      !is_variable && program_.find_function(*frame().function.module, target.text).empty();
  const Symbol callee = is_unknown ? Symbol{.kind = Kind::Function,
                                            .callable = std::make_shared<Callable>(Callable{target.text})}
                                   : evaluate(target);
  if (!callee.is(Kind::Function)) {
    throw Error({}, fmt::format("`{}` is {}, not a function", target.text, callee.description()),
                callee.has_elements() ? fmt::format("index with square brackets: {}[...]", target.text) : "");
  }
  const Callable& callable = *callee.callable;
  if (callable.overloads.empty() || (callable.overloads[0].function->location.file->is_library &&
                                     !callable.overloads[0].function->enclosing)) {
    if (const std::optional<Symbol> result = intrinsic(callable.name, arguments, wanted)) {
      if (wanted > 0 && result->is(Kind::Undefined)) fail("`{}` gives no value", callable.name);
      return {*result};
    }
  }
  if (callable.overloads.empty()) {
    // The user knows the library's function, not those that it calls.
    const auto library =
        std::ranges::find_if(frames_, [](const Frame* f) { return f->function.location.file->is_library; });
    if (library != frames_.end()) fail("a kernel cannot call `{}`", (*library)->function.name);
    fail("a kernel cannot call `{}` with {}", callable.name, arguments_text(arguments.size()));
  }

  for (size_t i = 1; i < expr.operands.size(); ++i)
    arguments[i - 1].has_other_name |=
        expr.operands[i]->kind == ExprKind::Name || expr.operands[i]->kind == ExprKind::Conditional;
  return inline_call(callee, std::move(arguments), wanted);
}

const Callable::Overload& Lowering::choose(const Callable& callable, const std::vector<Symbol>& arguments) {
  const Callable::Overload* best = nullptr;
  constexpr int unsuitable = std::numeric_limits<int>::max();  // Chosen last, for coerce() to say why.
  int least_cost = unsuitable;
  for (const Callable::Overload& overload : callable.overloads) {
    if (!takes(*overload.function, arguments.size())) continue;
    std::vector<ArgumentType> types(arguments.size());
    for (size_t i = 0; i < types.size(); ++i)
      types[i] = type_of(arguments[i], overload.function->parameters[i].type);
    const int cost = call_cost(*overload.function, types, scalar_).value_or(unsuitable);
    if (!best || cost < least_cost) {
      best = &overload;
      least_cost = cost;
    }
  }
  if (!best) fail("`{}` does not take {}", callable.name, arguments_text(arguments.size()));
  return *best;
}

void Lowering::bind_captures(Frame& frame, const Symbol& callee, const Callable::Overload& overload) {
  const ast::Function& function = *overload.function;
  for (size_t i = 0; i < function.captures.size(); ++i) {
    const auto [slot, outer_slot] = function.captures[i];
    if (function.enclosing) {
      frame.slots[slot] = overload.captures[i];
    } else if (!frames_.empty() && &frames_.front()->function == &function.module->top_level) {
      // A loop at the top level may itself have changed the variable.
      frame.slots[slot] = frames_.front()->slots[outer_slot];
      frame.slots[slot].has_other_name = true;
    } else {
      frame.slots[slot] =
          Symbol::pending({Path::Kind::Global, -1, outer_slot, &function, function.slot_names[slot]});
    }
  }
  if (function.self_slot >= 0) frame.slots[function.self_slot] = callee;
}

std::vector<Symbol> Lowering::inline_call(const Symbol& callee, std::vector<Symbol> arguments, int wanted) {
  const Callable::Overload& overload = choose(*callee.callable, arguments);
  const ast::Function& function = *overload.function;
  if (is_host_ && &choose(*callee.callable, as_narrow(arguments)) != &overload)
    fail("which `{}` it calls depends on the type that a variable has at the time", function.name);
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

  Frame callee_frame(function);
  bind_captures(callee_frame, callee, overload);
  callee_frame.flag(Frame::SeedsTaken) = frame().flag(Frame::SeedsTaken);
  std::vector<Symbol> results;
  within(callee_frame, [&] {
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      const ast::Parameter& parameter = function.parameters[i];
      Symbol value = i < arguments.size() ? std::move(arguments[i]) : evaluate(*parameter.default_value);
      callee_frame.slots[parameter.slot] = coerce(std::move(value), parameter.type, parameter.name);
    }
    run(function.body);
    if (function.result && function.result->kind == ExprKind::Call) {
      results = at(function.result->location, [&] { return call(*function.result, wanted); });
    } else if (function.result) {
      results.push_back(evaluate(*function.result));
    }
    for (size_t i = 0; i < function.outputs.size() && static_cast<int>(i) < wanted; ++i) {
      const ast::Parameter& output = function.outputs[i];
      if (resolve(callee_frame.slots[output.slot]).is(Kind::Undefined))
        fail("`{}` never assigns its result `{}`", function.name, output.name);
      ir::Value& defined = callee_frame.slots[output.slot].defined;
      at(output.location, [&] {
        b.when(b.op(Op::Not, std::exchange(defined, ir::boolean(true))), [&] {
          arrays.fault(
              {fmt::format("`{}` ends without assigning its result `{}`", function.name, output.name)});
        });
      });
      results.push_back(coerce(variable({.kind = ExprKind::Name, .text = output.name, .slot = output.slot}),
                               output.type, output.name));
    }
  });
  frame().flag(Frame::SeedsTaken) = callee_frame.flag(Frame::SeedsTaken);
  if (wanted > 0 && results.empty()) fail("`{}` gives no value", function.name);
  return results;
}

}  // namespace qc::lower
