#include "runtime/core/console.h"
#include "runtime/core/profile.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {

using ast::StmtKind;

Interpreter::Flow Interpreter::run(const ast::Body& body) {
  for (const auto& statement : body) {
    const Flow flow = is_profiled_ ? run(*statement) : dispatch(*statement);
    if (flow != Flow::Next) return flow;
  }
  return Flow::Next;
}

// The library's time goes to the line that called it.
Interpreter::Flow Interpreter::run(const Stmt& statement) {
  if (!is_profiled_ || statement.location.file->is_library || statement.kind == StmtKind::Define)
    return dispatch(statement);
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
    case StmtKind::Declare:
      if (variable(*statement.value) ||
          meaning(*frame_.function->module, statement.value->text).value.number())
        assign(statement);
      break;
    case StmtKind::Expression: {
      const size_t first = stack_.size();
      push_statement_results(*statement.value);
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

Interpreter::Flow Interpreter::run_loop(const Stmt& loop) {
  if (loop.kind == StmtKind::For) return run_for(loop);
  return iterate(loop, {}, [&](int64_t k) {
    return loop.kind == StmtKind::While ? is_true(*loop.value) : k == 0 || !is_true(*loop.value);
  });
}

// `start(k)` prepares iteration k, or returns false.
template <class Start>
Interpreter::Flow Interpreter::iterate(const Stmt& loop, LoopRun::Items items, const Start& start) {
  LoopRun compiled(loops_, context_.launcher(), *frame_.function, loop, std::move(items));
  // Compiled code begins where the loop does: at the test of a `while`, and after that of a `repeat`.
  const bool tests_last = loop.kind == StmtKind::Repeat;
  const Value* slots = frame_.slots;
  Flow flow = Flow::Next;
  for (int64_t k = 0; flow != Flow::Break && flow != Flow::Return && (!tests_last || start(k)); ++k) {
    if (compiled.is_due()) {
      here_ = &loop.location;
      if (const std::optional<Flow> rest = offer(compiled)) return *rest;
    }
    if (!tests_last && !start(k)) break;
    poll_interrupt();
    try {
      flow = run(loop.bodies[0]);
    } catch (NanError& error) {
      if (loop.kind == StmtKind::For)
        error.add_iteration(loop.location, loop.targets[0]->text, slots[loop.targets[0]->slot]);
      throw;
    }
  }
  compiled.explain_interpreted();
  return flow == Flow::Return ? flow : Flow::Next;
}

std::optional<Interpreter::Flow> Interpreter::offer(LoopRun& loop) {
  settle();
  const HostWork work(HostWork::Kind::Loop);
  const LoopRun::Outcome outcome =
      loop.offer({frame_.slots, frame_.function->slot_names.size()}, try_depth_ > 0);
  if (outcome == LoopRun::Outcome::Declined) return std::nullopt;
  return outcome == LoopRun::Outcome::Returned ? Flow::Return : Flow::Next;
}

Interpreter::Flow Interpreter::run_for(const Stmt& loop) {
  const Expr& counter = *loop.targets[0];
  if (loop.value->kind == ast::ExprKind::Range) {
    const Range items = range(*loop.value);
    return iterate(loop, {items.first, items.step, items.count}, [&](int64_t k) {
      if (k >= items.count) return false;
      assign_number(counter, range_item(items.first, items.step, k));
      return true;
    });
  }
  const Value items = loop_items(*loop.value);
  const int64_t count = items.array()  ? items.array()->count()
                        : items.cell() ? std::ssize(items.cell()->items)
                                       : items.object()->shape().count();
  return iterate(loop, {items.cell() ? Value() : items, {}, count}, [&](int64_t k) {
    if (k >= count) return false;
    stack_.emplace_back(items.array()  ? items.array()->get(k)
                        : items.cell() ? items.cell()->items[k]
                                       : element_of(*items.object(), k));
    store(counter, nullptr);
    return true;
  });
}

// A vec, a cell or a vec of instances. It is a copy, because the loop may write to what it runs over.
Value Interpreter::loop_items(const Expr& source) {
  const Value value = value_of(source);
  if (value.number()) return std::make_shared<Cell>(Cell{{value}});
  if (value.cell()) return std::make_shared<Cell>(*value.cell());
  if (is_instance_array(value) && is_vector(value.object()->shape()))
    return read_columns({.value = value, .elements = Layout::dense({value.object()->shape().count()})}).value;
  if (!value.array() || (!is_vector(value.array()->shape()) && value.array()->count() > 0)) {
    fail(source.location, "a loop runs over a range, a vector or a cell, not {}", describe(value, scalar_));
  }
  auto items = std::make_shared<Array>(value.array()->type(), Shape{value.array()->count()});
  std::copy_n(value.array()->read(), items->bytes(), items->write());
  return items;
}

Interpreter::Flow Interpreter::run_match(const Stmt& statement) {
  const Value key = value_of(*statement.value);
  for (size_t arm = 0; arm < statement.targets.size(); ++arm) {
    const Expr& pattern = *statement.targets[arm];
    if (pattern.kind == ast::ExprKind::Discard) return run(statement.bodies[arm]);
    if (matches(key, pattern)) return run(statement.bodies[arm]);
  }
  return Flow::Next;
}

bool Interpreter::matches(const Value& key, const Expr& pattern) {
  if (key.string() && pattern.kind == ast::ExprKind::String) return *key.string() == pattern.text;
  Number equal;
  const Number* number = find_number(pattern, equal);
  if (number && key.number() && try_operator(Fn::Eq, *key.number(), *number, equal)) return equal.is_true();
  if (number) stack_.emplace_back(*number);
  stack_.emplace(stack_.end() - 1, key);
  at(pattern);
  return apply_to_stack(Fn::Eq, 2, {}, false, equal) ? equal.is_true() : pop_truth(pattern);
}

Interpreter::Flow Interpreter::run_try(const Stmt& statement) {
  Flow flow = Flow::Next;
  // A launch that was put off can still lack memory, which must show on its own side of the `try`.
  context_.launcher().finish_waiting();
  const std::optional<Error> error = attempt([&] {
    ++try_depth_;
    flow = run(statement.bodies[0]);
    context_.launcher().finish_waiting();
    --try_depth_;
  });
  if (!error) return flow;
  if (!statement.targets.empty()) {
    stack_.emplace_back(Value::of_string(error->what()));
    store(*statement.targets[0], nullptr);
  }
  return statement.bodies.size() > 1 ? run(statement.bodies[1]) : Flow::Next;
}

}  // namespace qc::interp
