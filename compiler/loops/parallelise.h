// Turns a lowered host loop into the kernel that a plan describes.
#pragma once

#include <map>

#include "compiler/ir/builder.h"
#include "compiler/loops/nest.h"

namespace qc::loops {

// Without axes, the result is ordered and has the outputs of `kernel`.
//
// With axes, each position runs one iteration of each, and the kernel has the Additions below.
// Except for scans, the outputs then give the values that the nest carries, in their order: for a Reduction
// or a Best, all that the iterations contribute; for a Last or a Winner, 32 bits each, as the low half of an
// I64 that is still its least value if no iteration assigned it (for a mark, an I32). A Best adds two
// parameters: the value to beat, and whether to report the Winners. The first launch finds the extreme, and
// in a second only the winners can reach it.
ir::Kernel parallelise(const ir::Kernel& kernel, const Verdict& verdict);

// What a verdict appends to the interface of the kernel that is being built. The parameters are the extents
// of the grid and of the tables, the length of a run, and for boxes the step and where each span starts.
//
// The table of a scan gives the value that each run starts with, and then that which the last one leaves.
class Additions {
 public:
  Additions(ir::Builder& builder, const Verdict& verdict);

  // The first and last iteration, of those given, that a position of a scan runs.
  std::pair<ir::Value, ir::Value> run_of_position(ir::Value first, ir::Value last);
  ir::Access inside() const { return {.inside = static_cast<uint8_t>((1U << table_extents.size()) - 1)}; }

  std::vector<ir::Size> table_extents;
  std::map<size_t, int> tables;  // The buffer for each carried value that has one.
  std::map<const ir::Inst*, int>
      copies;  // For each of Slots::loads_ahead, a buffer like its own. They follow the tables.
  ir::Value step;
  std::map<const ir::Inst*, ir::Value> box_starts;

 private:
  ir::Builder& b_;
  ir::Value run_length_;
};

// The carried values that have tables: the scans, or all those of a tabulated loop.
std::map<size_t, Type> table_types(const NestPlan& plan);

// A launch with nothing to report need not be waited for.
ir::Kernel without_idle_sites(ir::Kernel kernel);

// Reordered, a sum may overflow where in order it would not. Devices add scalars in double, and a sum of
// doubles has a second output, the same sum scaled down, for when the first is not finite.
inline bool has_scaled_output(const Carried& carried, Type type) {
  return carried.kind == Carried::Kind::Reduction && carried.combine == ir::Op::Add && type == Type::F64;
}
constexpr double sum_scale = 0x1p-32;

// How many outputs give a carried value that is no scan.
inline int output_count(const Carried& carried, Type type) {
  const bool is_ranked = carried.kind == Carried::Kind::Last || carried.kind == Carried::Kind::Winner;
  return has_scaled_output(carried, type) || (is_ranked && byte_size(type) == 8) ? 2 : 1;
}

}  // namespace qc::loops
