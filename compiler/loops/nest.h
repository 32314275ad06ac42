// Decides which loops of a lowered host loop become the grid of a parallel kernel.
#pragma once

#include <algorithm>

#include "compiler/loops/carried.h"
#include "compiler/loops/conflicts.h"
#include "compiler/loops/scans.h"
#include "compiler/syntax/ast.h"

namespace qc::loops {

// All that the parallel code depends on. Without axes, the loop runs in order.
struct NestPlan {
  struct Axis {
    const ir::Inst* loop;
    int dimension = 0;         // Of the grid.
    bool is_ragged = false;    // Its length varies, and the grid has the greatest.
    bool is_reversed = false;  // Its first position is its last iteration.
    bool is_boxed = false;     // Each launch is told where it starts. See Span.
    int wrong_extent = -1;     // If set, the site to report where the grid does not have its length.
    bool operator==(const Axis&) const = default;
  };
  const ir::Inst* nest = nullptr;  // The outermost For.
  std::vector<Axis> axes;          // From the outside in.
  std::vector<Carried> carried;    // By the outermost For.
  std::set<int> contended;
  std::vector<Scratch> scratch;
  // The nest keeps its order, and each of its iterations launches the axes.
  bool is_stepped = false;

  // Two kinds of plan need a survey first. With scans, each position of the only axis is a run of iterations.
  // A tabulated loop is an axis although it carries values, which it reads from tables.
  std::vector<Slots> slots;
  const ir::Inst* tabulated = nullptr;
  Late late;

  bool has_scans() const { return std::ranges::count(carried, Carried::Kind::Scan, &Carried::kind) > 0; }
  bool has_boxes() const { return std::ranges::any_of(axes, &Axis::is_boxed); }
  bool operator==(const NestPlan&) const = default;
};

// Why the iterations of the outermost loop must keep their order.
struct Obstacle {
  enum class Kind : uint8_t { None, Attribute, Unknown, NoEffect, TooLong, Recurrence, Product, Conflict };
  Kind kind = Kind::None;  // Unknown is a number of iterations that only running the loop reveals.
  std::string variable;    // Of a Product, or of a Recurrence, which `other` reads.
  const ir::Inst* writer = nullptr;
  const ir::Inst* other = nullptr;
};

// The range of a boxed axis, in forms of the counter of a stepped nest. The iterations before the cut, the
// one at it and those after it are launched in turn.
struct Span {
  int dimension = 0;
  ir::Affine first;
  ir::Affine last;
  std::optional<ir::Affine> cut;
};

struct Verdict {
  NestPlan plan;
  Shape grid;               // For boxes, the most that a launch needs.
  std::vector<Span> spans;  // From the outside in.
  Shape table;              // Of each that the survey fills; of rank 0 without a survey.
  int64_t run_length = 0;   // Of scans.
  Obstacle obstacle;
  double work = 0;
  double work_per_iteration = 0;
  bool may_fault = false;
  // If not empty, it is better to interpret the loop and launch these inner ones.
  std::vector<Location> inner_loops;
};

struct NestOptions {
  std::span<const std::pair<Location, ast::LoopOrder>> orders;
  double launch_work = 0;  // The least work that repays a launch of its own.
  bool only_asserted = false;
  bool allows_scans = true;
  // Whether a loop in order would take its arrays off the device. Asked only of loops with much work.
  std::function<bool()> has_gpu;
  // For sizes that are not known, and a host other than qc: the plan is one launch over a rectangular grid,
  // whose extents in the verdict are made up. It may report any of its errors, and not the first.
  bool is_for_export = false;
};

Verdict judge_nest(Prover& prover, const NestOptions& options);

// Access::inside, once the survey has shown that the slots lie in their arrays.
uint8_t proved_inside(const NestPlan& plan, const ir::Inst& access);

}  // namespace qc::loops
