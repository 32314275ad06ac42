#include "compiler/infer/static_usage.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/sema/arity.h"
#include "compiler/sema/overloads.h"
#include "compiler/support/primitives.h"

namespace qc::lower {
namespace {

using ast::ExprKind;

class UsageFinder {
 public:
  UsageFinder(int grid_rank, Program* program) : grid_rank_(grid_rank), program_(program) {}

  // `lengths` are those of the vectors that the function's variables hold, by slot.
  void search(const ast::Function& function, int slot, std::map<int, int> lengths = {}) {
    if (!seen_.emplace(&function, slot).second) return;
    Scope scope{function, slot, std::move(lengths)};
    visit(function.body, scope);
    if (function.result) visit(*function.result, scope);
  }

  Usage usage;

 private:
  struct Scope {
    const ast::Function& function;
    int slot;
    std::map<int, int> lengths;

    bool is_it(const ast::Expr& expr) const { return expr.kind == ExprKind::Name && expr.slot == slot; }
  };

  // The length of a vector that serves as a position, or 1.
  int position_length(const ast::Expr& index, const Scope& scope) const {
    if (index.kind == ExprKind::Vector) return static_cast<int>(index.operands.size());
    if (index.kind == ExprKind::Name) {
      if (index.declared && index.declared->kind != ast::TypeSpec::Kind::Any)
        return std::max(index.declared->length, 1);
      if (scope.lengths.contains(index.slot)) return scope.lengths.at(index.slot);
      return is_launch_parameter(index.text) ? grid_rank_ : 1;
    }
    const Primitive* called = program_ && index.kind == ExprKind::Call ? primitive_of(index) : nullptr;
    int length = 1;
    if (index.kind != ExprKind::Binary && index.kind != ExprKind::Unary && !(called && called->as<Fn>()))
      return length;
    for (const ast::ExprPtr& operand : index.operands)
      length = std::max(length, position_length(*operand, scope));
    return length;
  }

  static const Primitive* primitive_of(const ast::Expr& call) {
    return find_primitive(call.operands[0]->text, call.operands.size() - 1);
  }

  void visit(const ast::Body& body, Scope& scope) {
    for (const auto& stmt : body) {
      for (const ast::ExprPtr& target : stmt->targets) visit(*target, scope);
      if (stmt->value) visit(*stmt->value, scope);
      if (program_) note_deeply(*stmt, scope);
      for (const ast::Body& inner : stmt->bodies) visit(inner, scope);
    }
  }

  void visit(const ast::Expr& expr, Scope& scope) {
    if (scope.is_it(expr) && !usage.first) usage.first = expr.location;
    if (expr.kind == ExprKind::Field) {
      const ast::Expr& owner = *expr.operands[0];
      usage.has_fields |= scope.is_it(owner.kind == ExprKind::Index ? *owner.operands[0] : owner);
    }
    if (expr.kind == ExprKind::Index && scope.is_it(*expr.operands[0])) {
      const int count = static_cast<int>(expr.operands.size()) - 1;
      usage.rank = std::max(
          usage.rank, std::min(max_rank, count == 1 ? position_length(*expr.operands[1], scope) : count));
    }
    if (program_) note_deeply(expr, scope);
    for (const ast::ExprPtr& operand : expr.operands) visit(*operand, scope);
  }

  void note_deeply(const ast::Stmt& stmt, Scope& scope) {
    if (stmt.kind == ast::StmtKind::Assign && stmt.targets[0]->kind == ExprKind::Name)
      scope.lengths[stmt.targets[0]->slot] = position_length(*stmt.value, scope);
    if (stmt.kind == ast::StmtKind::For || stmt.kind == ast::StmtKind::Unpack)
      usage.is_list |= scope.is_it(*stmt.value);
  }

  void note_deeply(const ast::Expr& expr, Scope& scope) {
    const bool is_call = expr.kind == ExprKind::Call;
    const Primitive* primitive = is_call ? primitive_of(expr) : nullptr;
    if (expr.kind == ExprKind::Range || expr.kind == ExprKind::Index ||
        (primitive && primitive->as<Maker>())) {
      for (const ast::ExprPtr& operand : std::span(expr.operands).subspan(expr.kind != ExprKind::Range))
        usage.is_whole |= is_term(*operand, scope);
    }
    if (!is_call) return;
    usage.is_called |= scope.is_it(*expr.operands[0]);
    const std::string& name = expr.operands[0]->text;
    const std::span arguments = std::span(expr.operands).subspan(1);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!scope.is_it(*arguments[i])) continue;
      usage.is_list |=
          name == "dotprod" ||
          (i == 0 && primitive && (primitive->as<Reduction>() || name == "numel" || name == "size"));
      for (const ast::Function* callee : program_->find_function(*scope.function.module, name)) {
        if (!callee->location.file->is_library && takes_arguments(*callee, arguments.size(), {}))
          follow(*callee, arguments, i, scope);
      }
    }
  }

  void follow(const ast::Function& callee, std::span<const ast::ExprPtr> arguments, size_t which,
              const Scope& scope) {
    std::map<int, int> lengths;
    for (size_t i = 0; i < arguments.size(); ++i)
      lengths[parameter_for(callee, i).slot] = position_length(*arguments[i], scope);
    const ast::Parameter& parameter = parameter_for(callee, which);
    if (parameter.type.kind != ast::TypeSpec::Kind::Any && !usage.declared) usage.declared = &parameter.type;
    search(callee, parameter.slot, std::move(lengths));
  }

  static bool is_term(const ast::Expr& sum, const Scope& scope) {
    const bool adds = (sum.kind == ExprKind::Binary || sum.kind == ExprKind::Unary) &&
                      (sum.fn == Fn::Add || sum.fn == Fn::Sub || sum.fn == Fn::Neg);
    return scope.is_it(sum) || (adds && std::ranges::any_of(sum.operands, [&](const ast::ExprPtr& operand) {
                                  return is_term(*operand, scope);
                                }));
  }

  int grid_rank_;
  Program* program_;
  std::set<std::pair<const ast::Function*, int>> seen_;
};

}  // namespace

Usage find_usage(const ast::Function& function, int slot, int grid_rank, Program* program) {
  UsageFinder finder(grid_rank, program);
  finder.search(function, slot);
  return finder.usage;
}

}  // namespace qc::lower
