#include "compiler/sema/rules.h"

#include <map>

#include "compiler/sema/walk.h"
#include "compiler/syntax/parser.h"

namespace qc::sema {
namespace {

using ast::Expr;
using ast::ExprKind;

constexpr std::string_view rewritten_prefix = "rewritten by the reduction rule at ";

class Matcher {
 public:
  explicit Matcher(std::span<const ast::Parameter> variables) : variables_(variables) {}

  // Types and conditions are not looked at, so it errs towards a match.
  bool matches(const Expr& pattern, const Expr& expr) {
    if (variable_named(pattern)) {
      const auto [bound, is_new] = bound_.emplace(pattern.text, &expr);
      return is_new || Matcher({}).matches(*bound->second, expr);
    }
    if (pattern.kind != expr.kind || pattern.text != expr.text || pattern.fn != expr.fn ||
        pattern.number.as_double() != expr.number.as_double())
      return false;
    if (pattern.kind == ExprKind::Binary)
      return matches_operands(pattern, *expr.operands[0], *expr.operands[1]);
    for (size_t i = 0; i < pattern.operands.size(); ++i) {
      const ast::Parameter* variable = variable_named(*pattern.operands[i]);
      if (variable && variable->takes_rest) return true;
      if (i == expr.operands.size() || !matches(*pattern.operands[i], *expr.operands[i])) return false;
    }
    return pattern.operands.size() == expr.operands.size();
  }

  bool matches_operands(const Expr& pattern, const Expr& left, const Expr& right) {
    const auto before = bound_;
    if (matches(*pattern.operands[0], left) && matches(*pattern.operands[1], right)) return true;
    bound_ = before;
    return (pattern.fn == Fn::Add || pattern.fn == Fn::Mul) && matches(*pattern.operands[0], right) &&
           matches(*pattern.operands[1], left);
  }

  const ast::Parameter* variable_named(const Expr& expr) const {
    const auto found = std::ranges::find(variables_, expr.text, &ast::Parameter::name);
    return expr.kind == ExprKind::Name && found != variables_.end() ? &*found : nullptr;
  }

 private:
  std::span<const ast::Parameter> variables_;
  std::map<std::string, const Expr*> bound_;
};

class RuleTaker : public Walker {
 public:
  RuleTaker(Rules& rules, syntax::ErrorList& errors) : rules_(rules), errors_(errors) {}

 private:
  void visit(ast::Stmt& stmt) override {
    if (stmt.kind != ast::StmtKind::Assign || stmt.targets[0]->text != syntax::rule_variable) return;
    std::shared_ptr<ast::Function> rule = std::move(stmt.value->function);
    rule->location = stmt.location;
    if (rule->result && !rule->result->operands.empty()) {
      rules_.push_back(std::move(rule));
    } else {
      errors_.add(stmt.location, "`reduction` rules are not part of qc, and this one could rewrite anything",
                  "remove it, and write what it stands for where it is used");
    }
    // An `if 0` with nothing in it takes its place.
    stmt = {
        ast::StmtKind::If, stmt.location, {}, std::make_unique<Expr>(Expr{ExprKind::Number, stmt.location})};
    stmt.bodies.resize(2);
  }
  using Walker::visit;

  Rules& rules_;
  syntax::ErrorList& errors_;
};

class Refuser : public Walker {
 public:
  Refuser(const ast::Module& module, const Rules& rules, const TypeTable& imported)
      : module_(module), imported_(imported) {
    for (const auto& rule : rules) {
      if (!is_operator_of_a_class(*rule)) rules_.push_back(rule.get());
    }
  }

 private:
  bool is_class(const std::string& name) const {
    const auto given = imported_.find(name);
    return (given != imported_.end() && given->second.kind == ast::TypeSpec::Kind::Instance) ||
           std::ranges::any_of(module_.classes, [&](const auto& own) { return own->name == name; });
  }

  // An instance refuses such an operator by itself, so numbers may go on using it.
  bool is_operator_of_a_class(const ast::Function& rule) const {
    const Expr& pattern = *rule.result;
    const auto is_instance = [&](const ast::ExprPtr& operand) {
      const ast::Parameter* variable = Matcher(rule.parameters).variable_named(*operand);
      return variable && variable->type.rank == 0 && is_class(variable->type.named);
    };
    if (pattern.kind == ExprKind::Index || pattern.kind == ExprKind::Unary)
      return is_instance(pattern.operands[0]);
    return pattern.kind == ExprKind::Binary && pattern.fn != Fn::Eq && pattern.fn != Fn::Ne &&
           std::ranges::any_of(pattern.operands, is_instance);
  }

  static bool is_refusal(const Expr& expr) {
    return expr.kind == ExprKind::Call && expr.operands[0]->text.starts_with(rewritten_prefix);
  }

  static void refuse(Expr& operand, Location location, const ast::Function& rule) {
    auto name = std::make_unique<Expr>(Expr{ExprKind::Name, location});
    name->text = fmt::format("{}{}:{}", rewritten_prefix, rule.location.file->path, rule.location.line);
    operand = {ExprKind::Call, location};
    operand.operands.push_back(std::move(name));
  }

  void visit(Expr& expr) override {
    if (expr.operands.empty() || is_refusal(expr)) return;
    for (const ast::Function* rule : rules_) {
      if (Matcher(rule->parameters).matches(*rule->result, expr))
        return refuse(*expr.operands[0], expr.location, *rule);
    }
  }

  // `a += b` holds `a + b`.
  void visit(ast::Stmt& stmt) override {
    if (stmt.kind != ast::StmtKind::Update) return;
    for (const ast::Function* rule : rules_) {
      const Expr& pattern = *rule->result;
      if (pattern.kind == ExprKind::Binary && pattern.fn == stmt.fn &&
          Matcher(rule->parameters).matches_operands(pattern, *stmt.targets[0], *stmt.value))
        return refuse(*stmt.value, stmt.location, *rule);
    }
  }
  using Walker::visit;

  const ast::Module& module_;
  const TypeTable& imported_;
  std::vector<const ast::Function*> rules_;
};

}  // namespace

void refuse_rewritten(ast::Module& module, Rules& rules, const TypeTable& imported,
                      syntax::ErrorList& errors) {
  RuleTaker(rules, errors).walk(module.top_level);
  if (!rules.empty()) Refuser(module, rules, imported).walk(module.top_level);
}

std::optional<Diagnostic> explain_rewritten(Location location, const std::string& name) {
  if (!name.starts_with(rewritten_prefix)) return std::nullopt;
  return Diagnostic{
      location,
      fmt::format("the `reduction` rule at {} may rewrite this, and such rules are not part of qc",
                  name.substr(rewritten_prefix.size())),
      "remove the rule if it only saves work; else define an ordinary function in its place"};
}

}  // namespace qc::sema
