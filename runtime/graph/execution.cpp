#include "runtime/graph/execution.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "runtime/core/console.h"

namespace qc::graph {

std::vector<Array*> Batch::buffers(std::span<const int> numbers) const {
  std::vector<Array*> found(numbers.size());
  std::ranges::transform(numbers, found.begin(), [&](int i) { return i < 0 ? nullptr : arrays[i].get(); });
  return found;
}

Execution::Execution(const Plan& plan, Batch batch, Scratch& scratch)
    : plan_(plan), batch_(std::move(batch)), scratch_(scratch), uses_left_(batch_.arrays.size()) {
  std::vector<bool> is_planned(batch_.launches.size());
  for (const Step& step : plan.steps) {
    for (const int launch : step.launches) is_planned[launch] = true;
  }
  for (size_t i = 0; i < is_planned.size(); ++i) {
    if (!is_planned[i]) batch_.launches[i] = {};
    for (const int array : batch_.launches[i].arrays) {
      if (array >= 0) ++uses_left_[array];
    }
  }
}

Executable& Execution::code_of(const Task& task) const {
  return task.code ? *task.code : batch_.launches[task.stage.launches.front()].routine->executable();
}

std::vector<Number> Execution::params_of(const Task& task) const {
  std::vector<Number> params = task.stage.params;
  for (size_t i = 0; i < params.size(); ++i) {
    const pipeline::Source& source = task.stage.sources[i];
    if (source.launch >= 0) params[i] = batch_.launches[source.launch].params[source.param];
  }
  return params;
}

// A GPU's compiler takes long, but can work on all the kernels at once.
void Execution::compile_ahead() const {
  if (plan_.steps.size() < 2) return;
  std::set<const Executable*> seen;
  std::vector<std::future<void>> jobs;
  for (const Step& step : plan_.steps) {
    const Task& task = step.tasks.front();
    if (step.strips || !seen.insert(&code_of(task)).second) continue;
    if (std::function<void()> job =
            code_of(task).prepare({params_of(task), batch_.buffers(task.stage.arrays)}))
      jobs.push_back(std::async(std::launch::async, std::move(job)));
  }
  // Whatever failed here fails again at its own launch.
  for (const std::future<void>& job : jobs) job.wait();
}

void Execution::run(std::span<Number> outputs) {
  compile_ahead();
  for (const Step& step : plan_.steps) {
    const auto outputs_of = [&](int launch) {
      return launch + 1 == std::ssize(batch_.launches) ? outputs : std::span<Number>();
    };
    poll_interrupt();
    bool is_done = false;
    try {
      if (step.launches.size() > 1) run_fused(step, outputs_of(step.launches.back()));
      is_done = step.launches.size() > 1;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one by one, they need less memory at a time.
    }
    for (const int launch : step.launches) {
      if (!is_done) run_alone(launch, outputs_of(launch));
      retire(launch);
    }
  }
}

void Execution::run_fused(const Step& step, std::span<Number> outputs) {
  if (!step.strips) {
    const Task& task = step.tasks.front();
    return task.code->run({params_of(task), batch_.buffers(task.stage.arrays), outputs, {}, {}, false});
  }
  std::vector<StripStage> stages;
  stages.reserve(step.tasks.size());
  for (const Task& task : step.tasks)
    stages.push_back({task.stage, dynamic_cast<cpu::RowExecutable&>(code_of(task)), params_of(task)});
  Device& device = batch_.launches[step.launches.front()].routine->device();
  run_strips(*step.strips, stages, batch_.arrays, outputs, cpu::workers_of(device), scratch_);
}

void Execution::run_alone(int launch, std::span<Number> outputs) {
  const Launch& own = batch_.launches[launch];
  try {
    own.routine->executable().run({own.params, batch_.buffers(own.arrays), outputs, {}, {}, false});
  } catch (Error& error) {
    if (!error.first().location) error.first().location = own.place;
    throw;
  }
}

// A dead array's memory then serves the next step.
void Execution::retire(int launch) {
  for (const int array : std::exchange(batch_.launches[launch], {}).arrays) {
    if (array >= 0 && --uses_left_[array] == 0) batch_.arrays[array].reset();
  }
}

}  // namespace qc::graph
