// The launches that have been put off. Kernels, parallel loops and array expressions all come through here.
//
// A launch waits if its arrays are large and nothing but they can tell that it did: it cannot fail, prints
// nothing, and is sure to end soon. Everything that waits runs together, when something else needs one of
// the arrays, when a launch has outputs, or when the graph is full. By then the program may have dropped the
// arrays between launches, and compiler/pipeline finds groups that never store them.
#pragma once

#include <set>

#include "runtime/core/options.h"
#include "runtime/graph/execution.h"

namespace qc::graph {

class Graph final : public PendingWork {
 public:
  Graph(const Options& options, std::function<Location()> users_place);
  Graph(const Graph&) = delete;
  ~Graph() override;

  void launch(const RoutinePtr& routine, const LaunchArguments& arguments);
  bool is_empty() const { return batch_.launches.empty(); }
  // Ctrl-C stops it between two steps, and the rest then waits on.
  void finish() override { finish({}); }
  void finish_regardless();  // Of Ctrl-C.

 private:
  struct Entry {
    std::vector<std::shared_ptr<const pipeline::Footprint>> footprints;  // The key has their addresses.
    std::optional<Plan> plan;
    int64_t runs = 0;
  };

  bool is_worth_waiting(const Routine& routine, std::span<Array* const> arrays) const;
  void add(Launch launch, std::span<Array* const> arrays);
  bool is_full() const;
  void finish(std::span<Number> outputs);
  const Plan& find_plan();
  void explain(const Plan& plan);

  const Options& options_;
  std::function<Location()> users_place_;
  bool is_enabled_;
  Batch batch_;
  double work_ = 0;
  int64_t slivers_ = 0;
  Planner planner_;
  Scratch scratch_;
  std::map<std::vector<int64_t>, Entry> plans_;
  std::set<std::string> explained_;
};

}  // namespace qc::graph
