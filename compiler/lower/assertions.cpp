// `assert` in compiled code, whose fault carries the values that were compared.
//
// A value exists only on the path that computed it. So a chain of `&&` or `||` is not made into one truth:
// each link that can decide against the assertion has a fault of its own.
#include "compiler/lower/lowering.h"
#include "compiler/support/comparison_text.h"

namespace qc::lower {
namespace {

using ast::ExprKind;
using ir::Op;
using Kind = Symbol::Kind;

constexpr size_t longest_shown_vector = 4;
constexpr size_t most_shown_comparisons = 4;

void add_links(const ast::Expr& expr, Fn joint, std::vector<const ast::Expr*>& links) {
  if (expr.kind != ExprKind::Binary || expr.fn != joint) return links.push_back(&expr);
  add_links(*expr.operands[0], joint, links);
  links.push_back(expr.operands[1].get());
}

bool can_be_shown(const Symbol& value) {
  return value.is(Kind::Number) || (value.is(Kind::Vector) && !value.may_be_number() && value.rank() == 1 &&
                                    value.items.size() <= longest_shown_vector);
}

}  // namespace

void Lowering::Message::add(const Element& value) {
  values.push_back(Element::of(value.real));
  pieces.emplace_back(value.imag ? "+" : "");
  if (!value.imag) return;
  values.push_back(Element::of(value.imag));
  pieces.emplace_back("i");
}

Symbol Lowering::noted_operand(const ast::Expr& expr, Message& message) {
  if (expr.kind != ExprKind::Binary || comparison_text(expr.fn).empty()) return operand(expr);
  const Symbol left = operand(*expr.operands[0]);
  const Symbol right = operand(*expr.operands[1]);
  const auto show = [&](const Symbol& value) {
    for (const Element& item : value.items) {
      if (value.is(Kind::Vector)) message.pieces.back() += &item == value.items.data() ? "[" : ",";
      message.add(item);
    }
    if (value.is(Kind::Vector)) message.pieces.back() += value.items.empty() ? "[]" : "]";
  };
  if (can_be_shown(left) && can_be_shown(right) && message.comparisons++ < most_shown_comparisons) {
    message.pieces.back() += note_break;
    show(left);
    message.pieces.back() += comparison_text(expr.fn);
    show(right);
    message.pieces.back() += " is false";
  }
  return at(expr.location, [&] { return binary(expr.fn, false, left, right); });
}

void Lowering::require(const ast::Expr& condition, const Message& message) {
  const Fn joint = condition.kind == ExprKind::Binary && condition.fn == Fn::Or ? Fn::Or : Fn::And;
  std::vector<const ast::Expr*> links;
  add_links(condition, joint, links);
  require(links, joint, message);
}

void Lowering::require(std::span<const ast::Expr* const> links, Fn joint, const Message& message) {
  Message noted = message;
  Symbol value = noted_operand(*links.front(), noted);
  links = links.subspan(1);
  if (!value.is(Kind::Number) && !links.empty()) {
    // Arrays combine element by element, and the link that is to blame is not known here.
    for (const ast::Expr* link : links) value = arrays.map(joint, {arrays.certain(value), operand(*link)});
    links = {};
    noted = message;
  }
  if (!value.has_elements()) fail("a condition is a number, not {}", value.description());
  const ir::Value holds = reduce(Reduction::All, value).items[0].real;
  const ir::Value fails = b.op(Op::Not, holds);
  if (joint == Fn::And || links.empty()) b.when(fails, [&] { arrays.fault(noted.pieces, noted.values); });
  if (links.empty()) return;
  const Side rest = [&] {
    const Message& so_far = joint == Fn::And ? message : noted;
    links.size() == 1 ? require(*links.front(), so_far) : require(links, joint, so_far);
    return Symbol{};
  };
  branch(joint == Fn::And ? holds : fails, rest, [] { return Symbol{}; });
}

// Any other message may depend on what the condition does, and so must be evaluated after it.
bool Lowering::try_assert_with_values(std::span<const ast::ExprPtr> arguments) {
  const bool has_text = arguments.size() > 1;
  if (!faults_carry_values_ || arguments[0]->annotation ||
      (has_text && arguments[1]->kind != ExprKind::String))
    return false;
  require(*arguments[0],
          {.pieces = {has_text ? "assertion failed: " + arguments[1]->text : "assertion failed"}});
  return true;
}

}  // namespace qc::lower
