#include "compiler/lower/loop_variables.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace qc::lower {
namespace {

using ast::ExprKind;
using ast::StmtKind;
using Slots = std::vector<bool>;  // One for each variable that the loop names.

bool is_loop(const ast::Stmt& stmt) {
  return stmt.kind == StmtKind::For || stmt.kind == StmtKind::While || stmt.kind == StmtKind::Repeat;
}

template <class Predicate>
bool holds(const ast::Stmt& stmt, const Predicate& predicate) {
  return predicate(stmt) || std::ranges::any_of(stmt.bodies, [&](const ast::Body& body) {
           return std::ranges::any_of(body, [&](const auto& inner) { return holds(*inner, predicate); });
         });
}

void add(Slots& slots, const Slots& more) {
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = slots[i] || more[i];
}

void note_slots(const ast::Function* inner, std::set<int>& slots) {
  if (!inner) return;
  for (const ast::Capture& capture : inner->captures) slots.insert(capture.outer_slot);
}

void note_slots(const ast::Expr& expr, std::set<int>& slots) {
  if (expr.slot >= 0) slots.insert(expr.slot);
  note_slots(expr.function ? &*expr.function : nullptr, slots);
  for (const ast::ExprPtr& operand : expr.operands) note_slots(*operand, slots);
}

// Only these are followed, or each statement of a long script would cost as much as all its variables.
std::vector<int> named_slots(const ast::Stmt& loop) {
  std::set<int> slots;
  holds(loop, [&](const ast::Stmt& stmt) {
    if (stmt.value) note_slots(*stmt.value, slots);
    for (const ast::ExprPtr& target : stmt.targets) note_slots(*target, slots);
    note_slots(stmt.function ? &*stmt.function : nullptr, slots);
    return false;
  });
  return {slots.begin(), slots.end()};
}

// Follows values forwards from one point of a function, and notes which are read before they are replaced.
class ReadFinder {
 public:
  ReadFinder(const ast::Function& function, const ast::Stmt& loop)
      : function_(function),
        loop_(loop),
        named_(named_slots(loop)),
        none_(named_.size()),
        all_(none_.size(), true),
        shared_(none_) {
    read = assigned = held_ = jumped_ = returned_ = none_;
    for (const auto& stmt : function.body) {
      if (stmt->kind != StmtKind::Define) continue;
      for (const ast::Capture& capture : stmt->function->captures) set(shared_, capture.outer_slot, true);
    }
  }

  void from_start_of_iteration() {
    held_ = all_;
    iteration(loop_);
  }

  void from_end_of_loop(bool outlive) {
    // Nothing is held before the statement that holds the loop.
    const auto first =
        std::ranges::find_if(function_.body, [&](const auto& stmt) { return holds_loop(*stmt); });
    std::for_each(first, function_.body.end(), [&](const auto& stmt) { visit(*stmt); });
    if (function_.result) visit(*function_.result);
    add(held_, returned_);
    for (const ast::Parameter& output : function_.outputs) use(output.slot);
    if (&function_ == &function_.module->top_level) use(outlive ? all_ : shared_);
  }

  std::vector<bool> by_slot(const Slots& slots) const {
    std::vector<bool> all(function_.slot_names.size());
    for (size_t i = 0; i < slots.size(); ++i) all[named_[i]] = slots[i];
    return all;
  }

  Slots read, assigned;
  bool is_outermost = true;

 private:
  std::optional<size_t> place_of(int slot) const {
    const auto found = std::ranges::lower_bound(named_, slot);
    return found != named_.end() && *found == slot ? std::optional<size_t>(found - named_.begin())
                                                   : std::nullopt;
  }

  void set(Slots& slots, int slot, bool value) const {
    if (const std::optional<size_t> i = place_of(slot)) slots[*i] = value;
  }

  bool holds_loop(const ast::Stmt& stmt) const {
    return holds(stmt, [&](const ast::Stmt& inner) { return &inner == &loop_; });
  }

  void use(int slot) {
    if (const std::optional<size_t> i = place_of(slot); i && held_[*i]) read[*i] = true;
  }

  void use(const Slots& slots) {
    for (size_t i = 0; i < slots.size(); ++i) read[i] = read[i] || (slots[i] && held_[i]);
  }

  void capture(const ast::Function& inner) {
    for (const ast::Capture& capture : inner.captures) use(capture.outer_slot);
  }

  void visit(const ast::Expr& expr) {
    if (expr.slot >= 0) use(expr.slot);
    if (expr.kind == ExprKind::Call) use(shared_);
    if (expr.function) capture(*expr.function);
    for (const ast::ExprPtr& operand : expr.operands) visit(*operand);
  }

  void assign(const ast::Expr& target) {
    if (target.kind != ExprKind::Name) return visit(target);
    set(held_, target.slot, false);
    set(assigned, target.slot, true);
  }

  void visit(const ast::Body& body) {
    for (const auto& stmt : body) visit(*stmt);
  }

  void iteration(const ast::Stmt& loop) {
    const Slots outer = std::exchange(jumped_, none_);
    if (loop.kind == StmtKind::For) assign(*loop.targets[0]);
    if (loop.kind == StmtKind::While) visit(*loop.value);
    visit(loop.bodies[0]);
    add(held_, std::exchange(jumped_, outer));
    if (loop.kind == StmtKind::Repeat) visit(*loop.value);
  }

  void visit_loop(const ast::Stmt& stmt) {
    if (stmt.kind == StmtKind::For) visit(*stmt.value);
    const Slots skipped = stmt.kind == StmtKind::Repeat ? none_ : held_;
    iteration(stmt);
    if (&stmt == &loop_) {
      held_ = all_;
      if (holds(stmt, [](const ast::Stmt& inner) { return inner.kind == StmtKind::Return; }))
        returned_ = all_;
    } else if (holds_loop(stmt) && repeated_.insert(&stmt).second) {
      // What the loop left comes round again.
      is_outermost = false;
      const Slots once = held_;
      iteration(stmt);
      add(held_, once);
    }
    add(held_, skipped);
  }

  void visit_branches(const ast::Stmt& stmt) {
    const Slots before = held_;
    const bool one_is_taken = stmt.kind == StmtKind::If ||
                              (!stmt.targets.empty() && stmt.targets.back()->kind == ExprKind::Discard);
    Slots after = one_is_taken ? none_ : before;
    for (const ast::Body& body : stmt.bodies) {
      held_ = before;
      visit(body);
      add(after, held_);
    }
    held_ = after;
  }

  void visit_try(const ast::Stmt& stmt) {
    const Slots at_any_error = holds_loop(stmt) ? all_ : held_;
    visit(stmt.bodies[0]);
    const Slots succeeded = std::exchange(held_, at_any_error);
    visit(stmt.bodies[1]);
    add(held_, succeeded);
  }

  void visit(const ast::Stmt& stmt) {
    if (is_loop(stmt)) return visit_loop(stmt);
    if (stmt.value) visit(*stmt.value);
    // A call needs no brackets.
    if (stmt.kind == StmtKind::Expression) use(shared_);
    if (stmt.kind == StmtKind::Update || stmt.kind == StmtKind::Match) {
      for (const ast::ExprPtr& target : stmt.targets) visit(*target);
    }
    if (stmt.function && !stmt.targets.empty()) capture(*stmt.function);
    switch (stmt.kind) {
      case StmtKind::If:
      case StmtKind::Match: return visit_branches(stmt);
      case StmtKind::Try: return visit_try(stmt);
      case StmtKind::Break:
      case StmtKind::Continue: return add(jumped_, std::exchange(held_, none_));
      case StmtKind::Return: return add(returned_, std::exchange(held_, none_));
      default:
        for (const ast::ExprPtr& target : stmt.targets) assign(*target);
    }
  }

  const ast::Function& function_;
  const ast::Stmt& loop_;
  const std::vector<int> named_;
  const Slots none_, all_;
  Slots
      shared_;  // Those that a call may read: a file's functions do, and nested ones above their definition.
  Slots held_, jumped_, returned_;
  std::set<const ast::Stmt*> repeated_;
};

}  // namespace

LoopVariables loop_variables(const ast::Function& function, const ast::Stmt& loop, bool outlive) {
  ReadFinder inside(function, loop);
  inside.from_start_of_iteration();
  ReadFinder after(function, loop);
  after.from_end_of_loop(outlive);
  return {inside.by_slot(inside.assigned), inside.by_slot(inside.read), after.by_slot(after.read),
          after.is_outermost};
}

}  // namespace qc::lower
