// A launch over arrays that are never in memory at once. Each box of the grid runs on its own, anywhere, on
// windows of those arrays.
#pragma once

#include "compiler/analysis/window.h"
#include "compiler/lower/host.h"
#include "compiler/transform/windows.h"
#include "runtime/interp/session.h"
#include "runtime/launch/launcher.h"

namespace qc::embed {

class SplitLaunch {
 public:
  using Box = std::vector<ir::Interval>;

  // An argument that stands for a large array: it has the size and type, but no elements.
  struct Large {
    const Array* array;
    std::vector<int> cut_dimensions;  // Its windows span the others in full.
  };
  struct Need {
    std::vector<analysis::Window> windows;  // One for each dimension.
    Box written;                            // Empty if the box writes none of it.
  };
  // An array that the kernel writes.
  struct Target {
    int argument;
    std::string access;             // Where, for messages.
    std::optional<ir::Op> combine;  // Of a small array, which every box updates.
  };

  // `values` are the kernel and then its arguments.
  SplitLaunch(Session& session, const Grid& grid, const std::vector<int>& cut_dimensions,
              std::vector<Value> values, std::vector<Large> large);
  SplitLaunch(const SplitLaunch&) = delete;

  const Grid& grid() const { return grid_; }  // A box holds whole blocks.
  const std::vector<Target>& targets() const { return targets_; }

  // One for each large array. Throws if an index that a cut dimension takes has no bounds.
  std::vector<Need> needs(const Box& box) const;
  // `arrays` are a window of each large array, then one like each small target, which gets the box's updates
  // alone. All boxes take one seed. Returns the box's share of the outputs.
  std::vector<Number> run(const Box& box, std::span<const Value> arrays, int64_t seed);
  std::vector<Value> results(std::span<const std::vector<int64_t>> shares) const;

 private:
  int buffer_of(const Array* array) const;
  void find_target(int buffer, std::span<const Value> values);
  Need need(const Large& large, std::vector<analysis::Reach> reaches) const;

  DeviceChoice& devices_;
  Grid grid_;
  std::vector<Large> large_;
  lower::Lowered lowered_;
  ir::Kernel kernel_;
  std::vector<Number> params_;
  std::vector<ArrayPtr> buffers_;
  std::vector<ir::Interval> contents_;
  std::vector<transform::Cut> cuts_;
  std::vector<Target> targets_;
  std::vector<std::pair<int, ir::Op>> updated_;  // The buffers of the small targets.
  std::optional<Launchable> code_;
};

}  // namespace qc::embed
