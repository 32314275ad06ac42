// The interface of a kernel that does the work of several stages.
//
// Equal extents become one parameter, whichever stages they come from. So the kernel's text holds no image
// size, and its code serves every graph that differs only in those.
#pragma once

#include <map>

#include "compiler/ir/builder.h"
#include "compiler/pipeline/graph.h"

namespace qc::pipeline {

// Each function appends to the interface of `b`, which has all that earlier calls added.
class Joint {
 public:
  Joint(const Graph& graph, const Group& group);

  // To start from.
  ir::Interface empty_interface() const;

  std::vector<ir::Size> sizes(ir::Builder& b, std::span<const int64_t> extents);
  ir::Value param(ir::Builder& b, int stage, int param);
  // One whose value is the same at each launch, but unknown to the device's compiler.
  int fixed_param(ir::Builder& b, ir::Param param, const Number& value) {
    return add_param(b, std::move(param), value, {});
  }
  // The array of a stage's buffer, seen with these extents.
  int global(ir::Builder& b, int stage, int buffer, const Extents& extents);
  int local(ir::Builder& b, ir::Buffer buffer);

  // Of the parameters so far, as when the plan was made.
  std::span<const Number> values() const { return stage_.params; }
  // Whether a parameter has that value at every launch of the plan.
  bool is_premise(size_t param) const { return premises_[param]; }

  // Without a footprint.
  Stage finish(ir::Kernel kernel);

 private:
  int add_param(ir::Builder& b, ir::Param param, const Number& value, Source source);

  const Graph& graph_;
  const Group& group_;
  Stage stage_;
  std::vector<bool> premises_;
  std::map<int64_t, ir::Size> sizes_;
  std::map<std::pair<int, int>, int> params_;
  std::map<std::pair<int, Extents>, int> globals_;
};

}  // namespace qc::pipeline
