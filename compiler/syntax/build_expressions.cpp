#include <algorithm>

#include "compiler/syntax/tree_builder.h"
#include "compiler/syntax/words.h"

namespace qc::syntax {
namespace {

using ast::ExprKind;
using ast::ExprPtr;

int precedence(const Token& sign) {
  constexpr TokenType loosest_first[] = {OR, AND, COMPARISON, RANGE, SIGN, PRODUCT};
  return static_cast<int>(std::ranges::find(loosest_first, sign.type) - loosest_first);
}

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
  return context->exception ? nullptr : expression(context->value);
}

ExprPtr TreeBuilder::argument(Parser::ArgumentContext* context) {
  if (context->label && !dynamic_cast<Parser::SuffixContext*>(context->parent))
    errors_.add(start(context), "only the arguments of a call have names");
  if (context->function) return lambda(context->function);
  if (context->number) {
    ExprPtr number = atom(token(context->number));
    return context->sign ? make_unary(token(context->sign), std::move(number)) : std::move(number);
  }
  ExprPtr expr = value(context->value);
  if (context->annotation) annotate(*expr, context->annotation);
  return expr;
}

void TreeBuilder::add_argument(ast::Expr& call, Parser::ArgumentContext* context) {
  ExprPtr expr = argument(context);
  if (context->label) expr->label = token(context->label).text;
  const std::string& previous = call.operands.back()->label;
  if (!context->label && !previous.empty()) {
    errors_.add(start(context), fmt::format("this argument has no name, but follows `{} :=`", previous),
                "put the named arguments last");
  } else if (context->label && std::ranges::count(call.operands, expr->label, &ast::Expr::label) > 0) {
    errors_.add(start(context), fmt::format("`{}` is given twice", expr->label));
  }
  call.operands.push_back(std::move(expr));
}

ExprPtr TreeBuilder::index(Parser::IndexContext* context) {
  if (context->value) return value(context->value);
  if (!context->element) return make_expr(ExprKind::Colon, start(context));
  ExprPtr type = atom(token(context->element));
  if (context->caret) type->text.insert(0, "^");
  return type;
}

// From `item` on, as far as the operators bind at least as tightly as `loosest`. `item` moves to the last.
ExprPtr TreeBuilder::operation(Parser::ConditionalContext* context, size_t& item, int loosest) {
  ExprPtr expr = value(context->items[item]);
  for (int range_parts = 1; item < context->ops.size() && precedence(token(context->ops[item])) >= loosest;) {
    const Token& sign = token(context->ops[item++]);
    ExprPtr right = operation(context, item, precedence(sign) + 1);
    if (!sign.is(RANGE))
      expr = make_binary(sign, std::move(expr), std::move(right));
    else if (++range_parts == 2)
      expr = make_expr(ExprKind::Range, sign.location, std::move(expr), std::move(right));
    else if (range_parts == 3)
      expr->operands.insert(expr->operands.begin() + 1, std::move(right));
    else
      errors_.add(sign.location, "a range has at most three parts", "write `first..step..last`");
  }
  return expr;
}

ExprPtr TreeBuilder::value(Parser::ConditionalContext* context) {
  size_t item = 0;
  ExprPtr test = operation(context, item, 0);
  if (!context->yes) return test;
  Location question_mark = (&token(context->yes->start))[-1].location;
  ExprPtr yes = value(context->yes);
  return make_expr(ExprKind::Conditional, question_mark, std::move(test), std::move(yes), value(context->no));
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
  for (Parser::ArgumentContext* item : context->arguments) add_argument(*expr, item);
  for (Parser::IndexContext* item : context->indices) expr->operands.push_back(index(item));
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
  expr.annotation = type(context);
  if (is_declaration || !context->name || context->element || context->caret) return;
  expr.annotation->may_be_range = true;
  expr.annotation->named_at = (&token(context->start))[-1].location;
}

ast::TypeSpec TreeBuilder::type(Parser::TypeContext* context) {
  ast::TypeSpec spec;
  if (!context) return spec;
  if (context->name) {
    const Token& name = token(context->name);
    const std::string text(name.text);
    spec = named_type(text).value_or(ast::TypeSpec{.text = text, .named = text, .named_at = name.location});
    if (context->caret) {
      if (spec.named.empty())
        errors_.add(name.location, fmt::format("`^` needs a class, and `{}` is none", text));
      spec.is_reference = true;
      spec.text.insert(0, "^");
    } else if (context->element && spec.kind != ast::TypeSpec::Kind::Array) {
      errors_.add(name.location, fmt::format("`{}` has no element type", text));
    } else if (context->element) {
      const ast::TypeSpec element = type(context->element);
      spec.text += "[" + element.text + "]";
      apply_element_type(spec, element);
    }
  } else if (context->callable) {
    spec = {.kind = ast::TypeSpec::Kind::Function, .text = "function"};
  }
  for (antlr4::Token* modifier : context->modifiers) apply_modifier(spec, token(modifier), errors_);
  return spec;
}

}  // namespace qc::syntax
