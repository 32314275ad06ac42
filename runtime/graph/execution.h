// Runs the steps of a plan on the launches that it was made for.
#pragma once

#include "runtime/graph/plan.h"
#include "runtime/graph/routine.h"
#include "runtime/graph/strips.h"

namespace qc::graph {

struct Launch {
  RoutinePtr routine;  // Null once it has run.
  std::vector<Number> params;
  std::shared_ptr<const pipeline::Footprint> footprint;
  Location place;           // In the user's files.
  std::vector<int> arrays;  // As in pipeline::Stage.
};

struct Batch {
  std::vector<Launch> launches;
  std::vector<ArrayPtr> arrays;  // Null once no launch needs them.

  std::vector<Array*> buffers(std::span<const int> numbers) const;
};

class Execution {
 public:
  Execution(const Plan& plan, Batch batch, Scratch& scratch);

  // The outputs are those of the last launch.
  void run(std::span<Number> outputs);
  // After an interruption or an error.
  Batch rest() && { return std::move(batch_); }

 private:
  Executable& code_of(const Task& task) const;
  std::vector<Number> params_of(const Task& task) const;
  void compile_ahead() const;
  void run_fused(const Step& step, std::span<Number> outputs);
  void run_alone(int launch, std::span<Number> outputs);
  void retire(int launch);

  const Plan& plan_;
  Batch batch_;
  Scratch& scratch_;
  std::vector<int> uses_left_;  // By array.
};

}  // namespace qc::graph
