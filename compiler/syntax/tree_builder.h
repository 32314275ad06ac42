// Turns ANTLR's parse tree into the syntax tree. Private to this folder, since ANTLR's headers are slow to
// compile.
#pragma once

#include "compiler/syntax/ast.h"
#include "compiler/syntax/error_list.h"
#include "compiler/syntax/token.h"

#include <QParser.h>

namespace qc::syntax {

using Parser = qc_grammar::QParser;

// Lines that did not parse are left out, so that the errors of the others are still found.
class TreeBuilder {
 public:
  TreeBuilder(ast::Module& module, const Tokens& tokens, ErrorList& errors)
      : module_(module), tokens_(tokens), errors_(errors) {}

  ast::Body file(Parser::FileContext* context);

 private:
  using StmtPtr = std::unique_ptr<ast::Stmt>;

  // build_statements.cpp
  ast::Body block(Parser::BlockContext* context, bool is_file = false);
  StmtPtr statement(Parser::StatementContext* context, bool in_file);
  StmtPtr line(Parser::LineContext* context, bool in_file);
  StmtPtr action(Parser::ActionContext* context);
  StmtPtr assignment(Location location, ast::ExprPtr left, ast::ExprPtr right);
  StmtPtr chain(Location location, std::vector<ast::ExprPtr> parts);
  StmtPtr if_block(Parser::IfBlockContext* context);
  StmtPtr for_block(Parser::ForBlockContext* context);
  StmtPtr conditional_loop(ast::StmtKind kind, antlr4::ParserRuleContext* context,
                           Parser::ConditionContext* test, Parser::BlockContext* body);
  StmtPtr match_block(Parser::MatchBlockContext* context);
  StmtPtr try_block(Parser::TryBlockContext* context);
  StmtPtr definition(Parser::DefinitionContext* context, bool in_file);
  StmtPtr class_block(Parser::ClassBlockContext* context, bool in_file);
  void require_file(bool in_file, const Token& word);
  ast::ExprPtr lambda(Parser::LambdaContext* context);
  std::vector<ast::Parameter> parameters(Parser::ParametersContext* context);
  ast::FunctionKind function_kind(antlr4::Token* word);
  void check_target(const ast::Expr& target);

  // build_expressions.cpp
  ast::ExprPtr expression(Parser::ExpressionContext* context);
  ast::ExprPtr condition(Parser::ConditionContext* context);
  ast::ExprPtr argument(Parser::ArgumentContext* context);
  void add_argument(ast::Expr& call, Parser::ArgumentContext* context);
  ast::ExprPtr index(Parser::IndexContext* context);
  ast::ExprPtr value(Parser::ConditionalContext* context);
  ast::ExprPtr operation(Parser::ConditionalContext* context, size_t& item, int loosest);
  ast::ExprPtr value(Parser::UnaryContext* context);
  ast::ExprPtr suffixed(ast::ExprPtr base, Parser::SuffixContext* context);
  ast::ExprPtr primary(Parser::PrimaryContext* context);
  ast::ExprPtr atom(const Token& token);
  void annotate(ast::Expr& expr, Parser::TypeContext* context);
  ast::TypeSpec type(Parser::TypeContext* context);

  const Token& token(const antlr4::Token* parsed) const { return tokens_[parsed->getTokenIndex()]; }
  Location start(const antlr4::ParserRuleContext* context) const { return token(context->start).location; }

  ast::Module& module_;
  const Tokens& tokens_;
  ErrorList& errors_;
};

template <class... Operands>
ast::ExprPtr make_expr(ast::ExprKind kind, Location location, Operands... operands) {
  auto expr = std::make_unique<ast::Expr>(ast::Expr{kind, location});
  (expr->operands.push_back(std::move(operands)), ...);
  return expr;
}

}  // namespace qc::syntax
