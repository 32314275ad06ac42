#include "runtime/embed/guest.h"

#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <shared_mutex>
#include <utility>

#include "runtime/builtins/figures.h"
#include "runtime/core/console.h"
#include "runtime/core/environment.h"
#include "runtime/core/stack.h"
#include "runtime/devices/open_device.h"
#include "runtime/interp/types.h"

namespace qc::embed {
namespace {

// Held by each call and taken by fork, so that the child gets no lock of the runtime or of LLVM half-way.
struct Gate {
  std::shared_mutex calls;
  std::mutex entry;  // Keeps new calls out, or those of busy threads would overlap for ever.
};
Gate* gate = new Gate;
// A call that forks, to read a file in isolation, must not wait for its own end.
thread_local bool is_in_call = false;

std::shared_lock<std::shared_mutex> pass_gate() {
  const auto close = [] {
    if (is_in_call) return;
    gate->entry.lock();
    gate->calls.lock();
  };
  const auto in_parent = [] {
    if (is_in_call) return;
    gate->calls.unlock();
    gate->entry.unlock();
  };
  const auto in_child = [] { gate = new Gate; };
  [[maybe_unused]] static const int once = pthread_atfork(close, in_parent, in_child);
  const std::lock_guard entering(gate->entry);
  return std::shared_lock(gate->calls);
}

Failure failure_of(const Error& error) {
  Failure failure;
  for (const Diagnostic& diagnostic : error.diagnostics) failure.text += render(diagnostic);
  while (failure.text.ends_with('\n')) failure.text.pop_back();
  if (const Location& at = error.diagnostics.front().location) {
    failure.file = at.file->path;
    failure.line = at.line;
  }
  return failure;
}

int declared_results(const Closure& closure) {
  const auto count = [](const Closure::Overload& overload) {
    return overload.function->result || overload.function->constructs
               ? 1
               : static_cast<int>(overload.function->outputs.size());
  };
  return closure.overloads.empty() ? 1 : count(std::ranges::min(closure.overloads, {}, count));
}

// The caller has no line in the program, so an error about the call itself points to the function.
template <class Invoke>
std::vector<Value> at_function(const Value& function, const Invoke& invoke) {
  const Closure* closure = function.closure();
  Location location;
  if (closure && !closure->overloads.empty()) location = closure->overloads[0].function->location;
  if (location && location.file->is_library) location = {};
  try {
    return invoke(location);
  } catch (Error& error) {
    if (!error.first().location) error.first().location = location;
    throw;
  }
}

}  // namespace

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    return failure_of(error);
  } catch (const Exit& exit) {
    return failure_of(Error(fmt::format("the program called exit({})", exit.status)));
  } catch (const Interrupted&) {
    return {.text = "interrupted", .was_interrupted = true};
  } catch (const std::bad_alloc&) {
    return failure_of(Error("out of memory"));
  } catch (const std::exception& error) {
    return failure_of(Error(fmt::format("a fault in qc itself: {}", error.what())));
  }
}

Options default_options() {
  Options options;
  if (const std::string_view device = environment("QC_DEVICE"); !device.empty()) options.device = device;
  return options;
}

Guest::Guest(Options options) try {
  const auto passed = pass_gate();
  with_deep_stack([&] {
    session_ = std::make_unique<Session>(std::move(options));
    session_->launcher().device();
  });
} catch (...) {
  throw current_failure();
}

Guest::~Guest() {
  const auto passed = pass_gate();
  if (session_->launcher().devices().is_on_gpu() && has_lost_gpus()) std::ignore = session_.release();
  try {
    with_deep_stack([&] { session_.reset(); });
  } catch (const std::bad_alloc&) {
    session_.reset();
  }
}

void Guest::run(Loans& loans, const std::function<void(Session&)>& action) {
  const auto passed = pass_gate();
  const std::lock_guard turn(mutex_);
  std::optional<Failure> failure;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!failure) failure = current_failure();
    }
  };
  const auto steps = [&] {
    DeviceChoice& devices = session_->launcher().devices();
    if (devices.is_on_gpu()) require_gpus();
    loans.begin(devices);
    attempt([&] { action(*session_); });
    attempt([&] { session_->launcher().finish_waiting(); });
    loans.end(devices.current());
    // A copy to the device may still be under way, and the caller's other streams would not wait for it.
    devices.synchronize();
    finish_figures(*session_);
  };
  const bool was_in_call = std::exchange(is_in_call, true);
  attempt([&] { with_deep_stack(std::cref(steps)); });
  is_in_call = was_in_call;
  std::fflush(stdout);
  if (failure) throw Failure(*failure);
}

void Guest::run(const std::function<void(Session&)>& action) {
  Loans none;
  run(none, action);
}

Value lookup(Session& session, const std::string& name) {
  Value value = session.lookup(name);
  if (!value.is_defined()) fail("the program has no function or variable `{}`", name);
  return value;
}

std::vector<Value> call(Session& session, const Value& function, std::span<const Value> arguments,
                        std::optional<int> wanted) {
  if (!wanted) wanted = function.closure() ? declared_results(*function.closure()) : 0;
  return at_function(function, [&](const Location&) { return session.call(function, arguments, *wanted); });
}

std::vector<Value> call_with_labels(Session& session, const Closure& function, std::vector<Value> arguments,
                                    const Labels& labels) {
  if (function.overloads.empty() || function.overloads[0].function->location.file->is_library)
    fail("{}", explain_library_labels(function.name).message);
  std::vector<ArgumentType> types;
  types.reserve(arguments.size());
  for (const Value& argument : arguments) types.push_back(interp::type_of(argument, true));
  const Closure::Overload* suited =
      choose_overload(function.overloads, types, session.options().scalar, labels, nullptr);
  const Closure::Overload& chosen =
      suited ? *suited : first_with_labels(function.overloads, arguments.size(), labels);
  return call(session, std::make_shared<const Closure>(Closure{function.name, {chosen}}),
              in_order(*chosen.function, labels, std::move(arguments)));
}

std::vector<Value> launch(Session& session, const Grid& grid, std::span<const Value> values) {
  return at_function(values.front(), [&](const Location& location) {
    std::vector<Value> outputs = session.launcher().launch(grid, values, location);
    session.launcher().synchronize();
    return outputs;
  });
}

}  // namespace qc::embed
