// From a graph of launches to the steps that run it.
#pragma once

#include <unordered_map>

#include "compiler/pipeline/strips.h"
#include "runtime/devices/device.h"

namespace qc::graph {

struct Task {
  pipeline::Stage stage;
  std::shared_ptr<Executable> code;  // Null if the stage is one launch, as it was written.
};

struct Step {
  std::vector<Task> tasks;  // Several only with strips.
  std::optional<pipeline::Strips> strips;
  std::vector<int> launches;
  std::string summary;  // For --explain, if it fuses launches.
};

struct Plan {
  std::vector<Step> steps;
  std::vector<pipeline::Seam> seams;  // Between launches.
  // After so many runs, a plan with more new code would repay compiling that.
  double runs_to_improve = INFINITY;
};

class Planner {
 public:
  explicit Planner(const Tuning& tuning) : tuning_(tuning) {}

  // For a graph that has run `runs` times before. It compiles what the plan needs.
  Plan plan(const pipeline::Graph& graph, Device& device, int64_t runs);

 private:
  class Draft;

  std::shared_ptr<Executable> code_for(Device& device, const ir::Kernel& kernel);

  const Tuning& tuning_;
  std::unordered_map<std::string, std::shared_ptr<Executable>> code_;  // By the device and the kernel's text.
};

// What Stage::granule is for this code.
int64_t granule_of(const Executable& executable);

}  // namespace qc::graph
