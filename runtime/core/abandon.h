// A compiler cannot be stopped half-way, but the prompt need not wait for it after Ctrl-C.
#pragma once

#include <functional>
#include <memory>
#include <optional>

namespace qc {

// For this thread, so that Ctrl-C reaches the one that may be waiting for input.
void block_interrupts();

// Off at first, because a process must then neither fork nor run its exit handlers while
// has_abandoned_work().
void allow_abandoning();
bool has_abandoned_work();

void run_or_abandon(std::function<void()> job);

// Gives what `job` does, or throws Interrupted and lets it finish unobserved. So it must own what it uses.
template <class Job>
auto result_or_abandon(Job job) {
  const auto result = std::make_shared<std::optional<decltype(job())>>();
  run_or_abandon([result, job = std::move(job)] { result->emplace(job()); });
  return std::move(*result).value();  // NOLINT(bugprone-unchecked-optional-access): the job has run.
}

}  // namespace qc
