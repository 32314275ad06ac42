// Shortcuts for strings, and for appending to strings and cells.
//
// Joining makes a new value, so building one piece by piece would take quadratic time. But where the result
// replaces its own first part, and nothing else holds that, no one can tell if the part grows in place.
#include <algorithm>

#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using ast::ExprKind;

bool is_sum(const ast::Expr& expr) { return expr.kind == ExprKind::Binary && expr.fn == Fn::Add; }

const ast::Expr& first_term(const ast::Expr& expr) {
  return is_sum(expr) ? first_term(*expr.operands[0]) : expr;
}

bool is_const(const ast::Expr& place) {
  return place.kind == ExprKind::Name ? place.declared && place.declared->is_const
                                      : is_const(*place.operands[0]);
}

bool is_plain_target(const ast::Expr& target) { return !target.annotation && !is_const(target); }

void append_leaves(Value& cell, std::span<Operand> more) {
  if (std::get<CellPtr>(cell).use_count() > 1) cell = std::make_shared<Cell>(*cell.cell());
  for (Operand& operand : more) cell.cell()->items.push_back(std::move(operand.value));
}

}  // namespace

void append_text(Value& string, std::string_view more) {
  if (std::get<StringPtr>(string).use_count() == 1) {
    const_cast<std::string*>(string.string())->append(more);
    return;
  }
  std::string joined;
  joined.reserve(string.string()->size() + more.size());
  string = Value::of_string(std::move(joined.append(*string.string()).append(more)));
}

const Value& Interpreter::literal(const Expr& expr) {
  Literal& known = literals_[(reinterpret_cast<uintptr_t>(&expr) >> 4) % literals_.size()];
  if (known.expr != &expr) known = {&expr, Value::of_string(expr.text)};
  return known.value;
}

const Value& Interpreter::character(char letter) {
  Value& known = characters_[static_cast<unsigned char>(letter)];
  if (!known.is_defined()) known = Value::of_string({letter});
  return known;
}

bool Interpreter::compare_texts(const Expr& expr, Number& out) {
  std::string_view left;
  std::string_view right;
  return peek_text(*expr.operands[1], right) && peek_text(*expr.operands[0], left) &&
         set_integer(out, (left == right) == (expr.fn == Fn::Eq), Type::Bool);
}

// Of a sum of two terms, the first of which is `place`.
bool Interpreter::try_append(Value& place, const Expr& sum) {
  std::string_view more;
  if (is_sum(*sum.operands[0]) || !peek_text(*sum.operands[1], more)) return false;
  append_text(place, more);
  return true;
}

// The first term is a string, so any other kind of term is an error.
void Interpreter::push_terms(const Expr& sum) {
  if (!is_sum(sum)) return push(sum);
  push_terms(*sum.operands[0]);
  push(*sum.operands[1]);
  if (stack_.back().value.string()) return;
  at(sum);
  Number unused;
  apply_to_stack(Fn::Add, 2, sum.operands, false, unused);
}

// The place is not touched until all parts are known, since one may fail or read it.
bool Interpreter::assign_by_appending(const Stmt& statement) {
  const Expr& target = *statement.targets[0];
  const Expr& source = *statement.value;
  const bool is_call = source.kind == ExprKind::Call;
  if (is_call ? source.operands.size() < 3 || has_labels(source) : !is_sum(source)) return false;
  const Expr& head = is_call ? *source.operands[1] : first_term(source);
  if (head.kind != target.kind || head.annotation) return false;
  Value* const held = peek(target);
  if (!held || !(held->string() || (is_call && held->cell())) || peek(head) != held) return false;
  const ast::Class* owner = target.operands.empty() ? nullptr : class_of(*peek(*target.operands[0]));
  if (ast::is_constant(owner)) return false;
  if (!is_call && is_plain_target(target) && try_append(*held, source)) return true;
  const CallSite* known = is_call ? &site(source) : nullptr;
  const Builtin* builtin =
      known && known->route == CallSite::Route::Builtin ? known->meaning->builtin : nullptr;
  if (is_call && (!builtin || builtin->name != (held->string() ? "strcat" : "lincell"))) return false;

  const size_t first = stack_.size();
  if (is_call) {
    push_arguments(Exprs(source.operands).subspan(1));
  } else {
    push_terms(source);
  }
  at(source);
  const std::span parts = std::span(stack_).subspan(first);
  for (Operand& part : parts) force(part);
  Value& whole = parts.front().value;
  const auto is_plain = [&](const Operand& part) {
    return whole.string() ? part.value.string() || part.value.number() : !part.value.cell();
  };
  if (!std::ranges::all_of(parts.subspan(1), is_plain) || (whole.cell() && !whole.cell()->is_flat)) {
    call_builtin(*builtin, first, 1, source.location);
  } else {
    grow(target, whole, parts.subspan(1));
    stack_.resize(first + 1);
  }
  store(target, nullptr);
  return true;
}

// If `target` still holds `whole`, the stack lets go of it while it grows.
void Interpreter::grow(const Expr& target, Value& whole, std::span<Operand> more) {
  Value* const place = is_plain_target(target) ? peek(target) : nullptr;
  const bool is_replaced = place && place->string() == whole.string() && place->cell() == whole.cell();
  if (is_replaced) whole = {};
  Value& grown = is_replaced ? *place : whole;
  if (grown.cell()) {
    append_leaves(grown, more);
  } else {
    for (const Operand& part : more)
      append_text(grown, part.value.string() ? std::string_view(*part.value.string()) : display(part.value));
  }
  if (is_replaced) whole = grown;
}

}  // namespace qc::interp
