#include "runtime/core/console.h"
#include "runtime/core/profile.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/interpreter.h"
#include "runtime/interp/types.h"

namespace qc::interp {

using ast::StmtKind;

Interpreter::Flow Interpreter::run(const ast::Body& body) {
  for (const auto& statement : body) {
    const Flow flow = run(*statement);
    if (flow != Flow::Next) return flow;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::run(const Stmt& statement) {
  return is_profiled_ ? run_profiled(statement) : dispatch(statement);
}

// The library's time goes to the line that called it.
Interpreter::Flow Interpreter::run_profiled(const Stmt& statement) {
  if (statement.location.file->is_library || statement.kind == StmtKind::Define) return dispatch(statement);
  const Profile::Span span(Profile::Activity::Statement, statement.location);
  return dispatch(statement);
}

Interpreter::Flow Interpreter::dispatch(const Stmt& statement) {
  here_ = &statement.location;
  switch (statement.kind) {
    case StmtKind::Assign: assign(statement); return Flow::Next;
    case StmtKind::Update: update(statement); return Flow::Next;
    case StmtKind::If:
      if (is_true(*statement.value)) return run(statement.bodies[0]);
      return statement.bodies.size() > 1 ? run(statement.bodies[1]) : Flow::Next;
    case StmtKind::For:
    case StmtKind::While:
    case StmtKind::Repeat: return run_loop(statement);
    case StmtKind::Break: return Flow::Break;
    case StmtKind::Continue: return Flow::Continue;
    case StmtKind::Return: return Flow::Return;
    default: return run_other(statement);
  }
}

Interpreter::Flow Interpreter::run_other(const Stmt& statement) {
  poll_interrupt();
  switch (statement.kind) {
    case StmtKind::Match: return run_match(statement);
    case StmtKind::Try: return run_try(statement);
    case StmtKind::Unpack: unpack(statement); break;
    case StmtKind::Expression: {
      const size_t first = stack_.size();
      push_results(*statement.value, 0);
      stack_.resize(first);
      break;
    }
    case StmtKind::Define:
      if (!statement.targets.empty()) {
        Value& slot = frame_.slots[statement.targets[0]->slot];
        slot = close_over(*statement.function, frame_.slots, slot);
      }
      break;
    case StmtKind::Import: run_import(statement); break;
    default: fail("`syncthreads` belongs in a kernel");
  }
  return Flow::Next;
}

void Interpreter::run_import(const Stmt& statement) {
  if (!statement.imported) return;
  if (!modules_[statement.imported].has_run) run_module(*statement.imported);
  for (const ast::Capture& variable : statement.imported_variables) {
    const Value& value = variables(*statement.imported)[variable.outer_slot];
    if (value.is_defined()) frame_.slots[variable.slot] = value;
  }
}

// Every host loop starts here. Its variables are frame_.slots, as many as frame_.function->slot_names.
Interpreter::Flow Interpreter::run_loop(const Stmt& loop) {
  if (loop.kind == StmtKind::For) return run_for(loop);
  return iterate(loop, [&](int64_t k) {
    return loop.kind == StmtKind::While ? is_true(*loop.value) : k == 0 || !is_true(*loop.value);
  });
}

// `start(k)` prepares iteration k, or returns false.
template <class Start>
Interpreter::Flow Interpreter::iterate(const Stmt& loop, const Start& start) {
  for (int64_t k = 0; start(k); ++k) {
    poll_interrupt();
    const Flow flow = run(loop.bodies[0]);
    if (flow == Flow::Break) break;
    if (flow == Flow::Return) return flow;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::run_for(const Stmt& loop) {
  const Expr& counter = *loop.targets[0];
  if (loop.value->kind == ast::ExprKind::Range) {
    const Range items = range(*loop.value);
    return iterate(loop, [&](int64_t k) {
      if (k >= items.count) return false;
      assign_number(counter, range_item(items.first, items.step, k));
      return true;
    });
  }
  const std::vector<Value> items = loop_items(*loop.value);
  return iterate(loop, [&](int64_t k) {
    if (k >= std::ssize(items)) return false;
    stack_.emplace_back(items[k]);
    store(counter, nullptr);
    return true;
  });
}

// A copy, because the loop may write to what it runs over.
std::vector<Value> Interpreter::loop_items(const Expr& source) {
  const Value value = value_of(source);
  if (value.number()) return {value};
  if (value.cell()) return value.cell()->items;
  if (!value.array() || (!is_vector(value.array()->shape()) && value.array()->count() > 0)) {
    fail(source.location, "a loop runs over a range, a vector or a cell, not {}", describe(value, scalar_));
  }
  std::vector<Value> items(value.array()->count());
  for (int64_t i = 0; i < std::ssize(items); ++i) items[i] = value.array()->get(i);
  return items;
}

Interpreter::Flow Interpreter::run_match(const Stmt& statement) {
  const Value key = value_of(*statement.value);
  for (size_t arm = 0; arm < statement.targets.size(); ++arm) {
    const Expr& pattern = *statement.targets[arm];
    if (pattern.kind == ast::ExprKind::Discard) return run(statement.bodies[arm]);
    stack_.emplace_back(key);
    push(pattern);
    at(pattern);
    Number equal;
    if (apply_to_stack(Fn::Eq, 2, {}, false, equal) ? equal.is_true() : pop_truth(pattern)) {
      return run(statement.bodies[arm]);
    }
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::run_try(const Stmt& statement) {
  Flow flow = Flow::Next;
  const std::optional<Error> error = attempt([&] { flow = run(statement.bodies[0]); });
  if (!error) return flow;
  if (!statement.targets.empty()) {
    stack_.emplace_back(Value::of_string(error->what()));
    store(*statement.targets[0], nullptr);
  }
  return statement.bodies.size() > 1 ? run(statement.bodies[1]) : Flow::Next;
}

}  // namespace qc::interp
