#include <utility>

#include "compiler/lower/lowering.h"
#include "compiler/support/shapes.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ast::StmtKind;
using ir::Op;
using Kind = Symbol::Kind;

// What the host's update leaves in a short vector, which is an array there and so keeps its size and type.
Symbol in_place(ir::Builder& b, Arrays& arrays, const ast::Expr& name, const Symbol& old, Symbol result) {
  if (result.shape != old.shape) fail("it updates `{}` with {}", name.text, result.description());
  if (old.type == Type::Bool) fail("whether `{}` stays a mask depends on what it is given", name.text);
  // Where it was a number, it is replaced instead.
  result.keeps_type = b.select(old.is_vector, old.keeps_type, result.keeps_type);
  result.is_named = true;
  if (old.keeps_type.is(0) || (result.type == old.type && !old.small_type)) return result;
  arrays.certain(old);
  arrays.doubt(b.op(Op::Not, old.keeps_type));
  for (Element& item : result.items) item = convert(b, item, old.type);
  result.type = old.type;
  return result;
}

}  // namespace

void Lowering::run(const ast::Body& body, size_t from) {
  for (size_t i = from; i < body.size(); ++i) {
    const ir::Value skipping = frame().flag(Frame::Skipping).items[0].real;
    if (skipping.is(0)) {
      run(*body[i]);
      continue;
    }
    // After `if c; y = 1; return; end`, the positions that skip are those that have a `y`.
    const auto learn = [&](bool skips) {
      SharedVector<Symbol>& slots = frame().slots;
      for (size_t slot = 0; slot < slots.size(); ++slot) {
        if (std::as_const(slots)[slot].defined == skipping) slots[slot].defined = ir::boolean(skips);
      }
      return Symbol{};
    };
    const Side rest = [&] {
      learn(false);
      for (auto which : {Frame::Skipping, Frame::Breaking, Frame::Returning})
        frame().flag(which) = Symbol::of(ir::boolean(false));
      run(body, i);
      return Symbol{};
    };
    branch(b.op(Op::Not, skipping), rest, [&] { return learn(true); });
    return;
  }
}

void Lowering::run(const ast::Stmt& stmt) {
  at(stmt.location, [&] { execute(stmt); });
}

void Lowering::run_result(const ast::Expr& expr) {
  if (expr.kind == ExprKind::Call) {
    at(expr.location, [&] { call(expr, 0); });
  } else if (evaluate(expr).is(Symbol::Kind::Function)) {
    fail(expr.location, "compiled code calls a function only with brackets");
  }
}

void Lowering::execute(const ast::Stmt& stmt) {
  const Symbol raised = Symbol::of(ir::boolean(true));
  switch (stmt.kind) {
    case StmtKind::Expression: return run_result(*stmt.value);
    case StmtKind::Assign: {
      // An element keeps a copy, so `p[i] = q` gives q no second name.
      const bool is_copied = stmt.targets[0]->kind == ExprKind::Index && stmt.value->kind == ExprKind::Name;
      Symbol value = is_copied ? place_of(*stmt.value).value : evaluate_lazily(*stmt.value);
      if (stmt.targets[0]->kind == ExprKind::Name) note_sharing(*stmt.value, value);
      return assign(*stmt.targets[0], std::nullopt, value);
    }
    case StmtKind::Update: {
      if (stmt.targets[0]->kind == ExprKind::Name) return update_variable(stmt);
      const Symbol operand = evaluate_lazily(*stmt.value);
      if (stmt.may_be_matrix_product && operand.rank() == 2)
        fail("a kernel cannot update a slice by a matrix product");
      if (stmt.targets[0]->kind == ExprKind::Field) return assign_field(*stmt.targets[0], &stmt, operand);
      return assign(*stmt.targets[0], stmt.fn, operand);
    }
    case StmtKind::Declare: return declare(stmt);
    case StmtKind::Unpack: return unpack(stmt);
    case StmtKind::If: return branch(condition(*stmt.value), stmt.bodies[0], [&] { run(stmt.bodies[1]); });
    case StmtKind::For: return arrays.deferral.repeat([&] { for_loop(stmt); });
    case StmtKind::While:
    case StmtKind::Repeat: return arrays.deferral.repeat([&] { while_loop(stmt); });
    case StmtKind::Match: return match(stmt, evaluate(*stmt.value), 0);
    case StmtKind::Return: frame().flag(Frame::Returning) = raised; [[fallthrough]];
    case StmtKind::Break: frame().flag(Frame::Breaking) = raised; [[fallthrough]];
    case StmtKind::Continue: frame().flag(Frame::Skipping) = raised; return;
    case StmtKind::Barrier:
      if (b.kernel().block.empty()) fail("`syncthreads` needs a kernel that is launched in blocks");
      arrays.deferral.note_barrier();
      return b.effect(Op::Barrier);
    case StmtKind::Define:
      if (!stmt.targets.empty()) frame().slots[stmt.targets[0]->slot] = closure(*stmt.function);
      return;
    case StmtKind::Try: fail("`try` works on the host only");
    case StmtKind::Import: fail("`import` works on the host only");
  }
}

// On the host, `value` may be the very array that a variable in `source` holds.
void Lowering::note_sharing(const ast::Expr& source, Symbol& value) {
  if (!is_host_ || !value.is(Kind::Vector)) return;
  const auto share = [&](int slot) {
    Symbol& held = frame().slots[slot];
    value.has_other_name = true;
    held.has_other_name = held.is(Kind::Vector);
    if (frames_.size() > 1) value.origins.insert({Origin::Kind::VariableOfCallee});
  };
  if (source.kind == ExprKind::Name && source.slot >= 0) return share(source.slot);
  if (source.kind != ExprKind::Conditional && !(source.kind == ExprKind::Call && value.has_other_name))
    return;
  for (size_t i = 1; i < source.operands.size(); ++i) note_sharing(*source.operands[i], value);
  // A function may give back a variable of the file.
  for (const Origin& origin : value.origins) {
    if (source.kind == ExprKind::Call && origin.kind == Origin::Kind::Variable && frames_.size() == 1)
      share(origin.index);
  }
}

void Lowering::assign(const ast::Expr& target, std::optional<Fn> update, const Symbol& value) {
  if (target.kind == ExprKind::Discard) return;
  if (target.kind == ExprKind::Name) return assign_variable(target, value);
  at(target.location, [&] {
    target.kind == ExprKind::Field ? assign_field(target, nullptr, value)
                                   : assign_element(target, update, value);
  });
}

// Where the variable has no value, it stays so.
void Lowering::declare(const ast::Stmt& stmt) {
  const ast::Expr& name = *stmt.targets[0];
  Symbol held = resolve(frame().slots[name.slot]);
  if (held.is(Kind::Undefined) && !named_constant(name.text, scalar_)) return;
  if (!held.has_elements() || held.defined.is(1)) return assign_variable(name, evaluate_lazily(*stmt.value));
  const ir::Value defined = std::exchange(held.defined, ir::boolean(true));
  assign_variable(name, std::move(held));
  frame().slots[name.slot].defined = defined;
}

void Lowering::assign_variable(const ast::Expr& target, Symbol value) {
  check_writable(target);
  const ast::TypeSpec* type = target.annotation ? &*target.annotation : target.declared;
  // What a kernel or a loop leaves in a variable is needed whole.
  value = frames_.size() == 1 && is_result(target.slot) ? arrays.stored(std::move(value))
                                                        : arrays.named(std::move(value), &target);
  if (type) value = coerce(std::move(value), *type, target.text);
  if (value.is(Kind::String) && !is_host_) fail("a kernel cannot hold a string in a variable");
  name_parts(b, value, target.text);
  if (value.is(Kind::Array) && value.input < 0) b.kernel().buffers[value.buffer].name = target.text;
  value.is_named = false;
  if (is_host_ && value.rank() > 0 && value.input < 0 && frames_.size() == 1)
    value.origins.insert({Origin::Kind::Variable, target.slot});
  frame().slots[target.slot] = std::move(value);
}

void Lowering::update_variable(const ast::Stmt& stmt) {
  const ast::Expr& target = *stmt.targets[0];
  Symbol operand = evaluate_lazily(*stmt.value);
  const Symbol old = arrays.stored(variable(target));
  if (old.is(Kind::Array)) return check_writable(target), update_array(stmt, old, operand);
  // The host ignores extents of 1 in matching the sides.
  if (is_host_ && old.rank() > 0 && operand.rank() > 0 && !stmt.may_be_matrix_product) {
    if (const Shape own = arrays.fixed_shape(operand);
        own != old.shape && same_but_for_ones(own, old.shape)) {
      arrays.doubt(b.op(Op::Not, old.is_vector));
      operand = arrays.build(old.shape, [&](ir::Value offset) { return arrays.item(operand, offset); });
    }
  }
  if (is_host_ && old.is(Kind::Vector) && old.has_other_name)
    fail("it updates `{}`, a short vector that has a second name", target.text);
  const Symbol result = arrays.stored(binary(stmt.fn, stmt.may_be_matrix_product, old, operand));
  assign_variable(target,
                  is_host_ && old.is(Kind::Vector) ? in_place(b, arrays, target, old, result) : result);
}

void Lowering::unpack(const ast::Stmt& stmt) {
  const ast::Expr& source = *stmt.value;
  const size_t wanted = stmt.targets.size();
  std::vector<Symbol> values;
  if (source.kind == ExprKind::Call) {
    values = at(source.location, [&] { return call(source, static_cast<int>(wanted)); });
  } else if (source.kind == ExprKind::Vector && source.operands.size() == wanted) {
    for (const ast::ExprPtr& operand : source.operands) values.push_back(evaluate_loosely(*operand));
  } else {
    values = {evaluate(source)};
  }
  for (Symbol& value : values) value = arrays.stored(std::move(value));
  if (values.size() == 1 && wanted > 1) {
    const Symbol vector = arrays.certain(values[0]);
    if (arrays.fixed_shape(vector).count() != std::ssize(stmt.targets))
      fail("{} values are needed, but this gives {}", wanted, vector.description());
    values.clear();
    for (const Element& item : arrays.in_registers(vector).items) values.push_back(Symbol::of(item));
  }
  if (values.size() < wanted) fail("{} values are needed, but this gives {}", wanted, values.size());
  for (size_t i = 0; i < wanted; ++i)
    note_sharing(
        source.kind == ExprKind::Vector && source.operands.size() == wanted ? *source.operands[i] : source,
        values[i]);
  for (size_t i = 0; i < wanted; ++i) assign(*stmt.targets[i], std::nullopt, values[i]);
}

void Lowering::match(const ast::Stmt& stmt, const Symbol& subject, size_t arm) {
  if (arm == stmt.targets.size()) return;
  if (stmt.targets[arm]->kind == ExprKind::Discard) return run(stmt.bodies[arm]);
  const Symbol pattern = evaluate(*stmt.targets[arm]);
  const bool is_comparable = pattern.is(Kind::String) == subject.is(Kind::String);
  const ir::Value fits = is_comparable
                             ? number(binary(Fn::Eq, false, subject, pattern), "what is matched").real
                             : ir::boolean(false);
  branch(fits, stmt.bodies[arm], [&] { match(stmt, subject, arm + 1); });
}

}  // namespace qc::lower
