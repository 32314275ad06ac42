#include <algorithm>

#include "compiler/ir/too_large.h"
#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"
#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int max_operations = 100'000;

bool is_elementwise(std::string_view name) {
  return std::ranges::any_of(primitives_named(name), [](const Primitive& row) { return row.as<Fn>(); });
}

}  // namespace

Frame::Frame(const ast::Function& function) : function(function), slots(function.slot_names.size()) {
  for (int which = 0; which < Fields; ++which) slots.push_back(Symbol::of(ir::boolean(false)));
  slots.push_back({.kind = Kind::Instance});
}

Lowering::Lowering(Program& program, Host& host, Deferral& deferral, const ir::Interface& interface,
                   Type scalar, bool is_host)
    : b(interface),
      inputs(b, host, is_host),
      arrays(b, inputs, deferral, scalar, is_host),
      scalar_(scalar),
      is_host_(is_host),
      program_(program),
      members_(inputs, arrays),
      merger_(b, arrays, members_),
      draws_(arrays.in_memory(Symbol::of(ir::integer(0)))) {}

void Lowering::within(Frame& frame, const std::function<void()>& work) {
  frames_.push_back(&frame);
  const bool was_on =
      std::exchange(arrays.nans.is_on, checks_nan_ && !frame.function.location.file->is_library);
  work();
  arrays.nans.is_on = was_on;
  frames_.pop_back();
}

Symbol Lowering::evaluate(const ast::Expr& expr) {
  const Symbol value = evaluate_loosely(expr);
  return value.is(Kind::Vector) ? at(expr.location, [&] { return arrays.certain(value); }) : value;
}

Symbol Lowering::evaluate_loosely(const ast::Expr& expr) {
  Symbol value = evaluate_lazily(expr);
  return value.is(Kind::Formula) ? at(expr.location, [&] { return arrays.stored(value); }) : value;
}

Symbol Lowering::evaluate_lazily(const ast::Expr& expr) {
  return at(expr.location, [&] {
    if (!expr.operands.empty() && ++operations_ > max_operations)
      throw ir::TooLarge(expr.location, max_operations, "operators, calls and indices");
    Symbol value = evaluate_here(expr);
    return expr.annotation ? coerce(std::move(value), *expr.annotation, expr.text) : value;
  });
}

Symbol Lowering::evaluate_here(const ast::Expr& expr) {
  const auto part = [&](int i) { return operand(*expr.operands[i]); };
  switch (expr.kind) {
    case ExprKind::Number:
      return Symbol::of(Element::of(convert(expr.number, literal_type(expr.number.type, scalar_))));
    case ExprKind::String: return {.kind = Kind::String, .text = expr.text};
    case ExprKind::Name: {
      Symbol value = variable(expr);
      return value.is(Kind::Instance) ? value_at(place_of(expr)) : value;
    }
    case ExprKind::Unary: return arrays.map(expr.fn, {part(0)});
    case ExprKind::Binary: {
      if (expr.fn == Fn::And || expr.fn == Fn::Or) return logical(expr);
      const Symbol left = part(0);
      return binary(expr.fn, expr.may_be_matrix_product, left, part(1));
    }
    case ExprKind::Conditional: {
      Symbol test = part(0);
      const auto where = [&](int i) { return arrays.nans.guarded(test, i == 1, [&] { return part(i); }); };
      if (!test.is(Kind::Number)) return arrays.map(Fn::Select, {arrays.certain(test), where(1), where(2)});
      const auto side = [&](int i) {
        return [&, i] { return std::vector{evaluate_loosely(*expr.operands[i])}; };
      };
      return branch(truth(b, test.items[0]), 1, side(1), side(2)).front();
    }
    case ExprKind::Range: return range_value(expr);
    case ExprKind::Vector: return vector_literal(expr);
    case ExprKind::Call: return call(expr, 1).front();
    case ExprKind::Index:
    case ExprKind::Field: return value_at(place_of(expr));
    case ExprKind::Make: return make(expr);
    case ExprKind::Lambda: return closure(*expr.function);
    case ExprKind::Cell: fail("a kernel cannot make a cell");
    default: fail("a value is needed here");
  }
}

Symbol Lowering::variable(const ast::Expr& name) {
  Symbol value = name.slot < 0 ? Symbol{} : resolve(frame().slots[name.slot]);
  if (value.is(Kind::Conflict) && value.formula) Deferral::must_store(value.formula->holder);
  if (value.is(Kind::Conflict)) fail("`{}` is {}, which a kernel cannot hold", name.text, value.text);
  const auto fault = [&] { arrays.fault({fmt::format("`{}` has no value yet", name.text)}); };
  b.when(b.op(Op::Not, value.defined), fault);
  value.defined = ir::boolean(true);
  value.is_named = is_host_;
  if (!value.is(Kind::Undefined)) return value;

  Callable callable{name.text};
  for (const ast::Function* function : program_.find_function(*frame().function.module, name.text)) {
    callable.overloads.push_back({function});
  }
  const std::optional<Number> constant = named_constant(name.text, scalar_);
  if (constant && callable.overloads.empty()) return Symbol::of(Element::of(*constant));
  if (ast::names_null(name.text) && callable.overloads.empty())
    return {.kind = Kind::Instance, .of_class = &ast::null_class};
  // An earlier round may have assigned it, which the loop's next lowering will know.
  const bool is_users =
      !callable.overloads.empty() && !callable.overloads[0].function->location.file->is_library;
  if (!is_host_ && !is_users && name.slot >= 0 && frame().open_loops > 0 &&
      frame().slots[name.slot].is(Kind::Undefined))
    return fault(), Symbol::of(ir::integer(0));
  if (callable.overloads.empty() && (name.slot >= 0 || primitives_named(name.text).empty()) &&
      !is_elementwise(name.text)) {
    throw Error(name.slot < 0 ? "unknown name `" + name.text + "`" : "`" + name.text + "` has no value yet");
  }
  return {.kind = Kind::Function, .callable = std::make_shared<Callable>(std::move(callable))};
}

Element Lowering::number(const Symbol& symbol, std::string_view role) {
  if (!symbol.has_elements() || arrays.fixed_shape(symbol).count() != 1) {
    fail("{} must be a number, but it is {}", role, symbol.description());
  }
  return arrays.item(symbol, ir::integer(0));
}

Value Lowering::condition(const ast::Expr& expr) {
  return at(expr.location, [&] {
    const Symbol test = evaluate_lazily(expr);
    if (test.is(Kind::Number)) return truth(b, test.items[0]);
    return arrays.fixed_shape(test).count() == 0 ? ir::boolean(false)
                                                 : reduce(Reduction::All, test).items[0].real;
  });
}

Symbol Lowering::binary(Fn fn, bool may_be_matrix_product, const Symbol& left, const Symbol& right) {
  if ((left.of_class || right.of_class) && (fn == Fn::Eq || fn == Fn::Ne))
    return Symbol::of(fn == Fn::Eq ? are_equal(left, right) : b.op(Op::Not, are_equal(left, right)));
  if (left.is(Kind::String) || right.is(Kind::String)) {
    // Strings are fixed when the kernel is compiled, so the answer is too.
    if (left.kind != right.kind || (fn != Fn::Eq && fn != Fn::Ne))
      fail("a kernel cannot compute with strings");
    return Symbol::of(ir::boolean(inputs.have_same_text(left, right) == (fn == Fn::Eq)));
  }
  if (!may_be_matrix_product || !is_matrix_product(left.rank(), right.rank()))
    return arrays.map(fn, {left, right});
  Symbol product = arrays.matrix_product(arrays.certain(left), arrays.certain(right));
  arrays.nans.check_whole("*", std::array{left, right}, product);
  return product;
}

Symbol Lowering::logical(const ast::Expr& expr) {
  const Symbol left = operand(*expr.operands[0]);
  if (!left.is(Kind::Number)) {
    const Side second = [&] { return operand(*expr.operands[1]); };
    return arrays.map(expr.fn, {arrays.certain(left), arrays.nans.guarded(left, expr.fn == Fn::And, second)});
  }
  const Value known = ir::boolean(expr.fn == Fn::Or);
  const Side right = [&] {
    return arrays.stored(arrays.map(expr.fn, {Symbol::of(b.op(Op::Not, known)), operand(*expr.operands[1])}));
  };
  const Side decided = [&] { return Symbol::of(known); };
  return branch(truth(b, left.items[0]), known.is(1) ? decided : right, known.is(1) ? right : decided);
}

Symbol Lowering::vector_literal(const ast::Expr& expr) {
  if (expr.operands.size() == 1 && expr.operands[0]->kind == ExprKind::Range)
    return evaluate_lazily(*expr.operands[0]);
  std::vector<Symbol> parts;
  std::vector<Shape> shapes;
  std::vector<Type> types;
  for (const ast::ExprPtr& item : expr.operands) {
    const Symbol& part = parts.emplace_back(evaluate(*item));
    shapes.push_back(arrays.fixed_shape(part));
    types.push_back(part.type);
    if (shapes.back().count() > 1024)
      fail("a row of {} items is too long for an array made in a kernel", shapes.back().count());
  }
  const Shape shape = literal_shape(shapes);
  std::vector<Element> items;
  for (const Symbol& part : parts) {
    for (const Element& item : arrays.in_registers(part).items)
      items.push_back(without_truth_values(b, item));
  }
  if (is_host_ && may_have_three_types(items))
    fail("it makes a vector of three types, depending on the path");
  if (is_host_ && may_have_two_complex_types(items, false))
    fail("it makes a complex vector whose precision depends on the path");
  Symbol vector = arrays.of_items(shape, std::move(items), literal_type(types, scalar_));
  vector.small_type = arrays.shared_small_type(parts, false);
  return vector;
}

Symbol Lowering::closure(const ast::Function& function) {
  Callable::Overload overload{&function};
  for (const ast::Capture& capture : function.captures) {
    Symbol& captured = frame().slots[capture.outer_slot];
    if (captured.is(Kind::Vector) || captured.is(Kind::Formula)) captured.has_other_name = true;
    note_other_name(captured, capture.outer_slot);
    overload.captures.push_back(captured);
  }
  return {.kind = Kind::Function,
          .callable = std::make_shared<Callable>(Callable{function.name, {std::move(overload)}})};
}

}  // namespace qc::lower
