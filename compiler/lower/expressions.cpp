#include <algorithm>

#include "compiler/lower/lowering.h"
#include "compiler/lower/mixed.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using ir::Value;
using Kind = Symbol::Kind;

constexpr int max_operations = 100'000;

}  // namespace

Frame::Frame(const ast::Function& function) : function(function), slots(function.slot_names.size()) {
  slots.insert(slots.end(), flag_count, Symbol::of(ir::boolean(false)));
}

Lowering::Lowering(Program& program, Host& host, const ir::Interface& interface, Type scalar, bool is_host)
    : b(interface),
      inputs(b, host),
      arrays(b, inputs, scalar, is_host),
      scalar_(scalar),
      is_host_(is_host),
      program_(program),
      merger_(b, arrays),
      draws_(arrays.in_memory(Symbol::of(ir::integer(0)))) {}

void Lowering::within(Frame& frame, const std::function<void()>& work) {
  frames_.push_back(&frame);
  work();
  frames_.pop_back();
}

Symbol Lowering::evaluate(const ast::Expr& expr) {
  return at(expr.location, [&] {
    if (!expr.operands.empty() && ++operations_ > max_operations)
      fail("this kernel is too large: the limit is {} operators, calls and indices after calls are inlined",
           max_operations);
    Symbol value = evaluate_here(expr);
    return expr.annotation ? coerce(std::move(value), *expr.annotation, expr.text) : value;
  });
}

Symbol Lowering::evaluate_here(const ast::Expr& expr) {
  const auto operand = [&](int i) { return evaluate(*expr.operands[i]); };
  switch (expr.kind) {
    case ExprKind::Number: {
      const Type type = expr.number.type;
      return Symbol::of(Element::of(convert(expr.number, is_integer(type) ? type
                                                         : is_float(type) ? scalar_
                                                                          : complex_type(scalar_))));
    }
    case ExprKind::String: return {.kind = Kind::String, .text = expr.text};
    case ExprKind::Name: return variable(expr);
    case ExprKind::Unary: return arrays.map(expr.fn, {operand(0)});
    case ExprKind::Binary: {
      if (expr.fn == Fn::And || expr.fn == Fn::Or) return logical(expr);
      const Symbol left = operand(0);
      return binary(expr.fn, expr.may_be_matrix_product, left, operand(1));
    }
    case ExprKind::Conditional: {
      const Symbol test = operand(0);
      if (!test.is(Kind::Number)) return arrays.map(Fn::Select, {test, operand(1), operand(2)});
      Symbol chosen = branch(
          truth(b, test.items[0]), [&] { return operand(1); }, [&] { return operand(2); });
      if (chosen.is(Kind::Conflict)) fail("this gives {}, which a kernel cannot hold", chosen.text);
      return chosen;
    }
    case ExprKind::Range: {
      const Progression range = progression(expr);
      return arrays.build({fixed_length(range)}, [&](Value offset) { return item(range, offset); });
    }
    case ExprKind::Vector: return vector_literal(expr);
    case ExprKind::Call: return call(expr, 1).front();
    case ExprKind::Index: return read_selection(expr);
    case ExprKind::Field: return member(operand(0), {.kind = Path::Kind::Field, .name = expr.text});
    case ExprKind::Lambda: return closure(*expr.function);
    case ExprKind::Cell: fail("a kernel cannot make a cell");
    default: fail("a value is needed here");
  }
}

Symbol Lowering::variable(const ast::Expr& name) {
  Symbol value = name.slot < 0 ? Symbol{} : resolve(frame().slots[name.slot]);
  if (value.is(Kind::Conflict)) fail("`{}` is {}, which a kernel cannot hold", name.text, value.text);
  const auto fault = [&] { arrays.fault({fmt::format("`{}` has no value yet", name.text)}); };
  b.when(b.op(Op::Not, value.defined), fault);
  value.defined = ir::boolean(true);
  if (!value.is(Kind::Undefined)) return value;

  Callable callable{name.text};
  for (const ast::Function* function : program_.find_function(*frame().function.module, name.text)) {
    callable.overloads.push_back({function});
  }
  const std::optional<Number> constant = named_constant(name.text, scalar_);
  if (constant && callable.overloads.empty()) return Symbol::of(Element::of(*constant));
  const bool is_elementwise =
      find_elementwise(name.text, 1) || find_elementwise(name.text, 2) || find_elementwise(name.text, 3);
  if (callable.overloads.empty() && !is_elementwise) {
    // An earlier round may have assigned it, which the loop's next lowering will know.
    if (!is_host_ && name.slot >= 0 && frame().open_loops > 0 && frame().slots[name.slot].is(Kind::Undefined))
      return fault(), Symbol::of(ir::integer(0));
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
    const Symbol test = evaluate(expr);
    return arrays.fixed_shape(test).count() == 0 ? ir::boolean(false) : reduce("all", {test})->items[0].real;
  });
}

Symbol Lowering::binary(Fn fn, bool may_be_matrix_product, const Symbol& left, const Symbol& right) {
  if (left.is(Kind::String) || right.is(Kind::String)) {
    // Strings are fixed when the kernel is compiled, so the answer is too.
    if (left.kind != right.kind || (fn != Fn::Eq && fn != Fn::Ne))
      fail("a kernel cannot compute with strings");
    return Symbol::of(ir::boolean((left.text == right.text) == (fn == Fn::Eq)));
  }
  const bool has_matrix = left.rank() == 2 || right.rank() == 2;
  if (may_be_matrix_product && has_matrix && left.rank() > 0 && right.rank() > 0)
    return arrays.matrix_product(left, right);
  return arrays.map(fn, {left, right});
}

Symbol Lowering::logical(const ast::Expr& expr) {
  const Symbol left = evaluate(*expr.operands[0]);
  const Side both = [&] { return arrays.map(expr.fn, {left, evaluate(*expr.operands[1])}); };
  if (!left.is(Kind::Number)) return both();
  const Value known = ir::boolean(expr.fn == Fn::Or);
  const Side right = [&] {
    return arrays.map(expr.fn, {Symbol::of(b.op(Op::Not, known)), evaluate(*expr.operands[1])});
  };
  const Side decided = [&] { return Symbol::of(known); };
  return branch(truth(b, left.items[0]), known.is(1) ? decided : right, known.is(1) ? right : decided);
}

Symbol Lowering::vector_literal(const ast::Expr& expr) {
  if (expr.operands.size() == 1 && expr.operands[0]->kind == ExprKind::Range)
    return evaluate(*expr.operands[0]);
  std::vector<Element> items;
  std::vector<int64_t> extents{std::ssize(expr.operands)};
  std::optional<Shape> row;
  for (const ast::ExprPtr& operand : expr.operands) {
    const Symbol part = evaluate(*operand);
    const Shape shape = arrays.fixed_shape(part);
    if (row && shape != *row)
      fail("the rows of this array have different sizes, {} and {}", row->text(), shape.text());
    row = shape;
    if (shape.count() > 1024)
      fail("a row of {} items is too long for an array made in a kernel", shape.count());
    for (Element item : arrays.in_registers(part).items) {
      items.push_back(item.type == Type::Bool ? convert(b, item, Type::I32) : item);
    }
  }
  if (row) extents.insert(extents.end(), row->extents.begin(), row->extents.begin() + row->rank);
  return arrays.of_items(Shape(extents), std::move(items));
}

Symbol Lowering::closure(const ast::Function& function) {
  Callable::Overload overload{&function};
  for (const ast::Capture& capture : function.captures) {
    frame().slots[capture.outer_slot].has_other_name = true;
    overload.captures.push_back(frame().slots[capture.outer_slot]);
  }
  return {.kind = Kind::Function,
          .callable = std::make_shared<Callable>(Callable{function.name, {std::move(overload)}})};
}

Symbol Lowering::member(const Symbol& record, Path path) {
  if (!record.is(Kind::Record)) fail("{} has no field `{}`", record.description(), path.name);
  path.parent = record.input;
  Symbol value = inputs.resolve(path);
  if (value.is(Kind::Undefined)) fail("there is no `{}` in this cell or object", path.name);
  return value;
}

Lowering::Progression Lowering::progression(const ast::Expr& range) {
  const auto part = [&](int i) { return number(evaluate(*range.operands[i]), "each part of a range"); };
  const Element first = part(0);
  const Element step = range.operands.size() > 2 ? part(2) : Element::of(ir::integer(1));
  const Element last = part(1);
  b.when(b.op(Op::Not, truth(b, step)), [&] { arrays.fault({"the step of a range cannot be 0"}); });
  const Type type = real_type(common_type(common_type(first.type, step.type), last.type));
  std::array parts{first, step, last};
  // The step of a uint32 range may be negative.
  unify(b, parts, type == Type::U32 ? Type::I64 : type);
  return {parts[0], parts[1], parts[2]};
}

int64_t Lowering::fixed_length(const Progression& range) {
  // Splits off what is known at launch, so that e..e+n has a length whatever e is.
  const auto split = [&](Value value) {
    Value offset = ir::zero(value.type);
    for (const ir::Inst* sum; !inputs.is_known_at_launch(value);) {
      sum = b.kernel().definition(value);
      if (!sum || (sum->op != Op::Add && sum->op != Op::Sub) || !inputs.is_known_at_launch(sum->operands[1]))
        break;
      offset = b.op(sum->op, offset, sum->operands[1]);
      value = sum->operands[0];
    }
    return std::pair{value, offset};
  };
  Value first = range.first.real;
  Value last = range.last.real;
  const auto [first_base, first_offset] = split(first);
  const auto [last_base, last_offset] = split(last);
  if (first_base == last_base && !inputs.is_known_at_launch(first)) {
    first = first_offset;
    last = last_offset;
  } else if (!inputs.is_known_at_launch(first)) {
    last = b.sub(last, first);
    first = ir::zero(first.type);
  }
  return inputs
      .require(range_length(b, Element::of(first), range.step.as_wide(), Element::of(last)),
               "the length of a range")
      .integer;
}

Element Lowering::item(const Progression& range, Value offset) {
  if (offset.is(0)) return range.first;
  const Element steps = Element::of(b.convert(offset, range.first.as_narrow().type));
  const Element distance = apply(b, Fn::Mul, std::array{steps, range.step}, scalar_);
  return apply(b, Fn::Add, std::array{range.first, distance}, scalar_);
}

}  // namespace qc::lower
