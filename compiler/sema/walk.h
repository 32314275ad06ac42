// Visits all that a function holds, for the passes that change a tree before it runs.
#pragma once

#include <algorithm>

#include "compiler/syntax/ast.h"

namespace qc::sema {

class Walker {
 public:
  virtual ~Walker() = default;

  void walk(ast::Function& function) {
    open_.push_back(&function);
    for (auto* list : {&function.parameters, &function.outputs}) {
      for (ast::Parameter& parameter : *list) {
        visit(parameter);
        walk(parameter.default_value);
      }
    }
    walk(function.body);
    walk(function.result);
    open_.pop_back();
  }

 protected:
  virtual void visit(ast::Parameter&) {}
  virtual void visit(ast::Stmt&) {}
  // Before its operands.
  virtual void visit(ast::Expr&) {}

  // Whether a function around this place is generic in `name`.
  bool is_generic(const std::string& name) const {
    return std::ranges::any_of(open_,
                               [&](const ast::Function* f) { return std::ranges::count(f->generics, name); });
  }

  std::vector<const ast::Function*> open_;

 private:
  void walk(const ast::Body& body) {
    for (const auto& stmt : body) {
      visit(*stmt);
      for (const ast::ExprPtr& target : stmt->targets) walk(target);
      walk(stmt->value);
      if (stmt->function) walk(*stmt->function);
      for (const ast::Body& inner : stmt->bodies) walk(inner);
    }
  }

  void walk(const ast::ExprPtr& expr) {
    if (!expr) return;
    visit(*expr);
    if (expr->function) walk(*expr->function);
    for (const ast::ExprPtr& operand : expr->operands) walk(operand);
  }
};

}  // namespace qc::sema
