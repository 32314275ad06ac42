#include "compiler/syntax/mistakes.h"
#include "compiler/syntax/tree_builder.h"
#include "compiler/syntax/words.h"

namespace qc::syntax {
namespace {

using ast::ExprKind;
using ast::ExprPtr;

ExprPtr make_binary(const Token& sign, ExprPtr left, ExprPtr right) {
  ExprPtr expr = make_expr(ExprKind::Binary, sign.location, std::move(left), std::move(right));
  expr->fn = operator_fn(sign.text);
  expr->may_be_matrix_product = sign.text == "*";
  return expr;
}

// `[1 -2]` has two items in MATLAB, and would quietly have one here.
void refuse_spaced_items(const ast::Expr& item, const Token& first, const Token& closer, ErrorList& errors) {
  if (item.kind != ExprKind::Binary) return;
  int depth = 0;
  for (const Token* token = &first; token != &closer; ++token) {
    depth += token->opens() - token->closes();
    if (depth == 0 && token->is(SIGN) && token[-1].ends_value() && !token[-1].touches(*token) &&
        token->touches(token[1]))
      return errors.add(token->location, "the items of a vector need commas between them",
                        fmt::format("write `[a, {0}b]` for two items, or `[a {0} b]` for one", token->text));
  }
}

ExprPtr make_unary(const Token& sign, ExprPtr operand) {
  if (sign.text == "+") return operand;
  ExprPtr expr = make_expr(ExprKind::Unary, sign.location, std::move(operand));
  expr->fn = sign.is(NOT) ? Fn::Not : Fn::Neg;
  return expr;
}

}  // namespace

ExprPtr TreeBuilder::expression(Parser::ExpressionContext* context) {
  return context->function ? lambda(context->function) : value(context->value);
}

ExprPtr TreeBuilder::condition(Parser::ConditionContext* context) {
  return context->exception ? nullptr : expression(context->expression());
}

ExprPtr TreeBuilder::argument(Parser::ArgumentContext* context) {
  if (context->function) return lambda(context->function);
  if (context->number) {
    ExprPtr number = atom(token(context->number));
    return context->sign ? make_unary(token(context->sign), std::move(number)) : std::move(number);
  }
  ExprPtr expr = value(context->value);
  if (context->annotation) annotate(*expr, context->annotation);
  return expr;
}

// Operators of one precedence, which group from the left.
template <class Chain>
ExprPtr TreeBuilder::value(Chain* context) {
  ExprPtr expr = value(context->items[0]);
  for (size_t i = 0; i < context->ops.size(); ++i)
    expr = make_binary(token(context->ops[i]), std::move(expr), value(context->items[i + 1]));
  return expr;
}

ExprPtr TreeBuilder::value(Parser::ConditionalContext* context) {
  ExprPtr test = value(context->test);
  if (!context->yes) return test;
  Location question_mark = (&token(context->yes->start))[-1].location;
  ExprPtr yes = value(context->yes);
  return make_expr(ExprKind::Conditional, question_mark, std::move(test), std::move(yes), value(context->no));
}

ExprPtr TreeBuilder::value(Parser::RangeContext* context) {
  ExprPtr first = value(context->first);
  if (!context->second) return first;
  ExprPtr range = make_expr(ExprKind::Range, token(context->op).location, std::move(first));
  if (context->third) range->operands.push_back(value(context->third));
  range->operands.push_back(value(context->second));
  return range;
}

ExprPtr TreeBuilder::value(Parser::UnaryContext* context) {
  if (!context->base) return make_unary(token(context->op), value(context->operand));
  ExprPtr expr = primary(context->base);
  for (Parser::SuffixContext* suffix : context->suffixes) expr = suffixed(std::move(expr), suffix);
  return context->op ? make_binary(token(context->op), std::move(expr), value(context->operand))
                     : std::move(expr);
}

ExprPtr TreeBuilder::suffixed(ExprPtr base, Parser::SuffixContext* context) {
  const Token& opener = token(context->start);
  // `[[1,2] [3,4]]` and `[a (b)]` are MATLAB's rows and items, which would quietly be read as an index or a
  // call.
  if (opener.is(OPEN_BRACKET) && base->kind == ExprKind::Vector && !(&opener)[-1].touches(opener))
    errors_.add(opener.location, "the rows of a matrix need commas between them", "write `[[1, 2], [3, 4]]`");
  if (opener.is(OPEN_PAREN) && base->kind == ExprKind::Number)
    errors_.add(opener.location, "a number cannot be called", "for a product write `*` before the bracket");
  ExprKind kind = opener.is(DOT) ? ExprKind::Field : opener.is(OPEN_PAREN) ? ExprKind::Call : ExprKind::Index;
  Location location = base->location;
  ExprPtr expr = make_expr(kind, location, std::move(base));
  if (context->field) expr->text = token(context->field).text;
  for (Parser::ArgumentContext* item : context->arguments) expr->operands.push_back(argument(item));
  for (Parser::IndexContext* index : context->indices)
    expr->operands.push_back(index->value ? value(index->value) : make_expr(ExprKind::Colon, start(index)));
  // `o["any name"]` is `o.name` for a name of any spelling.
  if (kind == ExprKind::Index && expr->operands.size() == 2 && expr->operands[1]->kind == ExprKind::String) {
    expr->kind = ExprKind::Field;
    expr->text = expr->operands[1]->text;
    expr->operands.pop_back();
  }
  return expr;
}

ExprPtr TreeBuilder::primary(Parser::PrimaryContext* context) {
  const Token& first = token(context->start);
  if (first.is_atom()) return atom(first);
  if (context->inner) return expression(context->inner);
  ExprPtr list = make_expr(first.is(CELL_OPEN) ? ExprKind::Cell : ExprKind::Vector, first.location);
  for (Parser::ArgumentContext* item : context->items) list->operands.push_back(argument(item));
  if (list->operands.size() == 1)
    refuse_spaced_items(*list->operands[0], token(context->items[0]->start), token(context->stop), errors_);
  return list;
}

ExprPtr TreeBuilder::atom(const Token& token) {
  ExprKind kind = token.is_number()   ? ExprKind::Number
                  : token.is(STRING)  ? ExprKind::String
                  : token.is(DISCARD) ? ExprKind::Discard
                                      : ExprKind::Name;
  ExprPtr expr = make_expr(kind, token.location);
  if (kind == ExprKind::Number) expr->number = number_value(token, errors_);
  if (kind == ExprKind::String) expr->text = string_value(token);
  if (kind == ExprKind::Name) expr->text = token.text;
  return expr;
}

void TreeBuilder::annotate(ast::Expr& expr, Parser::TypeContext* context) {
  // Only a statement is likelier to hold a misspelt type than MATLAB's `a:b`.
  bool is_declaration = expr.kind == ExprKind::Name && dynamic_cast<Parser::ActionContext*>(context->parent);
  if (!is_declaration && context->name && !resembles_type(token(context->name).text))
    return errors_.add(explain_colon_range((&token(context->start))[-1].location));
  expr.annotation = type(context);
}

ast::TypeSpec TreeBuilder::type(Parser::TypeContext* context) {
  ast::TypeSpec spec;
  if (!context) return spec;
  if (context->name) {
    const Token& name = token(context->name);
    std::optional<ast::TypeSpec> named = named_type(name.text);
    if (!named) errors_.add(explain_unknown_type(name));
    spec = named.value_or(spec);
    if (context->element) apply_element_type(spec, type(context->element), name.location, errors_);
  } else if (context->functionType()) {
    spec = {.kind = ast::TypeSpec::Kind::Function, .text = "function"};
  }
  for (antlr4::Token* modifier : context->modifiers) apply_modifier(spec, token(modifier), errors_);
  return spec;
}

}  // namespace qc::syntax
