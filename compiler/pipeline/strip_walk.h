// Works out which rows each stage of a group runs in a strip, and which bytes of each array that touches.
#pragma once

#include "compiler/pipeline/strips.h"

namespace qc::pipeline {

class StripWalker {
 public:
  StripWalker(const Graph& graph, const Group& group);

  const std::vector<Role>& roles() const { return roles_; }
  // Of the stage that has fewest. The height of a strip counts these.
  int64_t rows() const { return rows_; }
  int64_t count(int64_t height) const { return (rows_ + height - 1) / height; }

  // The strips from `first` to `last`, as one thread runs them in order. Each has a part for each role, whose
  // `held` is what the stages touch or keep.
  std::vector<Strips::Strip> walk(int64_t height, int64_t first, int64_t last) const;

 private:
  struct Place {
    int64_t height;
    int64_t number;
  };

  int64_t rows_of(int stage) const { return graph_.stages()[stage].footprint->grid[0]; }
  ir::Interval in_bytes(int array, const Use& use, const ir::Interval& indices) const;
  int64_t cut(int stage, Place place) const;
  int64_t cut(const Role& role, Place place) const;
  ir::Interval rows_needed(int stage, const std::vector<ir::Interval>& needed) const;
  bool slides(int stage) const;
  Strips::Strip walk_back(Place place, std::vector<ir::Interval>& done) const;

  const Graph& graph_;
  const Group& group_;
  std::vector<Role> roles_;
  std::vector<size_t> role_of_;  // By array.
  int64_t rows_ = std::numeric_limits<int64_t>::max();
};

}  // namespace qc::pipeline
