#include <algorithm>
#include <utility>

#include "compiler/lower/lowering.h"
#include "compiler/sema/overloads.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using Kind = Symbol::Kind;

constexpr size_t max_call_depth = 64;

}  // namespace

Symbol Lowering::callee(const ast::Expr& target) {
  const bool is_variable = target.kind != ExprKind::Name ||
                           (target.slot >= 0 && !resolve(frame().slots[target.slot]).is(Kind::Undefined));
  if (!is_variable && program_.find_function(*frame().function.module, target.text).empty())
    return {.kind = Kind::Function, .callable = std::make_shared<Callable>(Callable{target.text})};
  Symbol function = evaluate(target);
  if (function.is(Kind::Function)) return function;
  throw Error({}, fmt::format("`{}` is {}, not a function", target.text, function.description()),
              function.has_elements() ? fmt::format("index with square brackets: {}[...]", target.text) : "");
}

std::vector<Symbol> Lowering::call(const ast::Expr& expr, int wanted) {
  if (const std::optional<Symbol> made = typed_zeros(expr)) return {*made};
  const Symbol function = callee(*expr.operands[0]);
  const Callable& callable = *function.callable;
  const std::span sources = std::span(expr.operands).subspan(1);
  const bool is_library =
      callable.overloads.empty() || (callable.overloads[0].function->location.file->is_library &&
                                     !callable.overloads[0].function->enclosing);
  const Primitive* primitive = is_library ? find_primitive(callable.name, sources.size()) : nullptr;

  std::vector<Symbol> arguments;
  if (const Fn* fn = primitive ? primitive->as<Fn>() : nullptr) {
    const ast::ElementwiseCall elementwise(*fn, expr);
    for (const ast::ExprPtr& source : elementwise.operands) arguments.push_back(operand(*source));
    return {arrays.map(elementwise.fn, std::move(arguments))};
  }
  for (const ast::ExprPtr& source : sources) {
    arguments.push_back(evaluate_lazily(*source));
    if (!primitive) arguments.back() = arrays.named(std::move(arguments.back()), source.get());
    arguments.back().has_other_name |=
        source->kind == ExprKind::Name || source->kind == ExprKind::Conditional;
  }
  if (const std::optional<Symbol> result =
          primitive ? call_primitive(*primitive, arguments, wanted) : std::nullopt) {
    if (wanted > 0 && result->is(Kind::Undefined)) fail("`{}` gives no value", callable.name);
    return {*result};
  }
  if (!callable.overloads.empty()) return dispatch(function, {std::move(arguments)}, wanted);
  // The user knows the library's function, not those that it calls.
  const auto library =
      std::ranges::find_if(frames_, [](const Frame* f) { return f->function.location.file->is_library; });
  if (library != frames_.end()) fail("a kernel cannot call `{}`", (*library)->function.name);
  fail("a kernel cannot call `{}` with {} argument{}", callable.name, sources.size(),
       sources.size() == 1 ? "" : "s");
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

std::vector<Symbol> Lowering::inline_call(const Symbol& callee, const Callable::Overload& overload,
                                          std::vector<Symbol> arguments, int wanted) {
  const ast::Function& function = *overload.function;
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
      callee_frame.slots[parameter.slot] =
          coerce(arrays.named(std::move(value), &parameter), parameter.type, parameter.name);
      callee_frame.slots[parameter.slot].is_named = false;
    }
    run(function.body);
    if (function.result && function.result->kind == ExprKind::Call) {
      results = at(function.result->location, [&] { return call(*function.result, wanted); });
    } else if (function.result) {
      results.push_back(evaluate_lazily(*function.result));
    }
    for (size_t i = 0; i < function.outputs.size() && static_cast<int>(i) < wanted; ++i)
      results.push_back(result_of(function, function.outputs[i]));
  });
  for (Symbol& result : results) result.is_named = false;
  frame().flag(Frame::SeedsTaken) = callee_frame.flag(Frame::SeedsTaken);
  if (wanted > 0 && results.empty()) fail("`{}` gives no value", function.name);
  return results;
}

}  // namespace qc::lower
