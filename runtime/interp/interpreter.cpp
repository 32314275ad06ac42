#include "runtime/interp/interpreter.h"

#include <algorithm>
#include <set>

#include "runtime/core/profile.h"
#include "runtime/core/stack.h"
#include "runtime/launch/launcher.h"

namespace qc::interp {
namespace {

constexpr size_t most_notes = 8;

// Calls stop this far above the end of the thread's stack, which leaves room to compile a kernel.
const char* stack_floor() {
  constexpr size_t reserve = size_t{4} << 20;
  return current_stack().data() + std::min(reserve, current_stack().size() / 4);
}

bool is_users(Location location) { return location && !location.file->is_library; }

}  // namespace

Interpreter::Interpreter(Context& context, Program& program, Globals& globals)
    : context_(context),
      program_(program),
      scalar_(context.options().scalar),
      is_profiled_(context.options().profile || Profile::current()),
      arrays_(context),
      loops_(context.options(), program, globals) {}

void Interpreter::guarded(const std::function<void()>& action) {
  stack_floor_ = stack_floor();
  here_ = nullptr;
  if (failed_calls) failed_calls->clear();
  const DownloadListener listener([this](const auto&... facts) { explain_download(facts...); });
  const std::optional<Error> error = attempt([&] {
    action();
    context_.launcher().synchronize();
  });
  if (error) throw Error(*error);
}

std::optional<Error> Interpreter::attempt(const std::function<void()>& action) {
  const Mark start = mark();
  std::optional<Error> error;
  try {
    action();
    return std::nullopt;
  } catch (Error& thrown) {
    error = std::move(thrown);
  } catch (const std::bad_alloc&) {
    error.emplace("out of memory");
  } catch (...) {
    unwind_to(start);
    throw;
  }
  add_call_stack(error->first());
  unwind_to(start);
  return error;
}

void Interpreter::unwind_to(const Mark& mark) {
  calls_.resize(mark.depth);
  stack_.resize(mark.stack_size);
  frame_ = mark.frame;
  try_depth_ = mark.try_depth;
  restore_declared(mark.changes);
  here_ = nullptr;
}

Location Interpreter::users_place() const {
  Location place = here();
  for (auto call = calls_.rbegin(); call != calls_.rend() && !is_users(place); ++call) place = call->location;
  return is_users(place) ? place : Location{};
}

void Interpreter::add_call_stack(Diagnostic& diagnostic) const {
  if (!diagnostic.location) diagnostic.location = here();
  auto call = calls_.rbegin();
  for (; call != calls_.rend() && !is_users(diagnostic.location); ++call) {
    if (call->location) diagnostic.location = call->location;
  }
  if (!is_users(diagnostic.location) && is_users(here())) diagnostic.location = here();

  std::vector<Note> notes;
  while (call != calls_.rend()) {
    const ActiveCall& first = *call;
    int repeats = 0;
    for (; call != calls_.rend() && call->location == first.location; ++call) ++repeats;
    if (!is_users(first.location)) continue;
    const std::string name =
        first.function->name.empty() ? "a lambda" : fmt::format("`{}`", first.function->name);
    notes.push_back({first.location, fmt::format("in {}, called here{}", name,
                                                 repeats > 1 ? fmt::format(" {} times", repeats) : "")});
  }
  if (notes.size() > most_notes) {
    const size_t left_out = notes.size() - most_notes;
    const auto kept = notes.erase(notes.begin() + most_notes / 2, notes.end() - most_notes / 2);
    kept->text += fmt::format(", {} calls further out", left_out + 1);
  }
  diagnostic.notes.insert(diagnostic.notes.end(), notes.begin(), notes.end());
}

void Interpreter::keep_failed_call(const Value* slots) {
  if (!failed_calls || try_depth_ > 0) return;
  const auto call = std::ranges::find(calls_.rbegin(), calls_.rend(), slots, &ActiveCall::slots);
  const ast::Function& function = *call->function;
  if (function.location.file->is_library || function.constructs) return;
  FailedCall& kept =
      failed_calls->emplace_back(&function, call == calls_.rbegin() ? here() : call[-1].location);
  if (!is_users(kept.place)) kept.place = function.location;
  for (int slot = 0; slot < std::ssize(function.slot_names); ++slot) {
    const std::string& name = function.slot_names[slot];
    const auto capture = std::ranges::find(function.captures, slot, &ast::Capture::slot);
    if (capture != function.captures.end()) {
      // A variable of the file that it only reads is not its own.
      const std::vector<Value>& globals = variables(*function.module);
      if (function.enclosing ? !slots[slot].is_defined()
                             : slots[slot].is_same_as(globals[capture->outer_slot]))
        continue;
    }
    if (name != ast::chained_value && name != "_") kept.variables[name] = slots[slot];
  }
}

std::vector<Value>& Interpreter::variables(const ast::Module& module) {
  std::shared_ptr<std::vector<Value>>& held = modules_[&module].variables;
  if (!held) held = std::make_shared<std::vector<Value>>(module.top_level.slot_names.size());
  return *held;
}

void Interpreter::share_variables(const ast::Module& module, const ast::Module* previous) {
  if (!previous) return;
  variables(*previous).resize(module.top_level.slot_names.size());
  modules_[&module].variables = modules_[previous].variables;
  // The new text may redefine any function.
  sites_ = {};
  meanings_.clear();
  methods_.clear();
}

void Interpreter::for_each_module(const std::function<void(std::span<Value>)>& visit) {
  std::set<const void*> seen{nullptr};  // Pieces of text that continue one another share their variables.
  for (const auto& entry : modules_) {
    if (seen.insert(entry.second.variables.get()).second) visit(*entry.second.variables);
  }
}

void Interpreter::forget_kernels() {
  arrays_.forget_kernels();
  loops_.forget_kernels();
}

void Interpreter::run_module(const ast::Module& module, const Session::Echo& echo) {
  modules_[&module].has_run = true;
  const Frame outer = std::exchange(frame_, {&module.top_level, variables(module).data()});
  for (const auto& statement : module.top_level.body) {
    if (echo && statement->kind == ast::StmtKind::Expression) {
      const Profile::Span span(Profile::Activity::Statement, statement->location);
      const size_t first = stack_.size();
      push_statement_results(*statement->value);
      const Value value = stack_.size() > first ? force(stack_[first]) : Value();
      stack_.resize(first);
      if (value.is_defined()) echo(*statement, value);
    } else if (run(*statement) == Flow::Return) {
      break;
    }
  }
  frame_ = outer;
}

}  // namespace qc::interp
