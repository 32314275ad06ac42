// Follows single positions through a kernel, computing only what decides where some chosen accesses go. It
// changes nothing, and what it reports does happen in the launch: where a branch depends on memory that the
// kernel writes, it looks at neither side.
#pragma once

#include <functional>
#include <unordered_set>

#include "compiler/analysis/race.h"

namespace qc::analysis {

struct Launch {
  std::span<const Number> params;
  std::function<Number(int buffer, int64_t offset)> element;  // Of a Global buffer, before the launch.
  PositionNamer namer;
};

// One run of a watched access.
struct TracedAccess {
  const ir::Inst* inst;
  std::array<int64_t, max_rank + 1> index;
  std::optional<int64_t> offset;  // Of the element, unless the access falls outside.
  int barriers_passed;
};

class Probe {
 public:
  // `kernel` has no flat access, and outlives the probe.
  Probe(const ir::Kernel& kernel, std::unordered_set<const ir::Inst*> watched);

  // The parameters that decide what it sees.
  const std::vector<int>& params() const { return params_; }

  // The watched accesses that a position makes in its first `steps` instructions.
  std::vector<TracedAccess> follow(const Launch& launch, const Coordinates& position, int steps) const;

 private:
  class Walk;

  void need(ir::Value value);
  bool is_needed(ir::Value value) const { return value.id < 0 || needed_[value.id]; }
  bool mark(const ir::Block& block);
  bool mark_regions(const ir::Inst& inst);

  const ir::Kernel& kernel_;
  std::unordered_set<const ir::Inst*> watched_;
  std::unordered_set<const ir::Inst*> live_;
  std::vector<bool> needed_;
  std::vector<int> params_;
  bool changed_ = true;
};

}  // namespace qc::analysis
