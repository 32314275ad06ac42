// Decides which loops of a lowered host loop become the grid of a parallel kernel.
#pragma once

#include "compiler/loops/carried.h"
#include "compiler/loops/conflicts.h"
#include "compiler/syntax/ast.h"

namespace qc::loops {

// All that the parallel code depends on. Without axes, the loop runs in order.
struct NestPlan {
  struct Axis {
    const ir::Inst* loop;
    int dimension = 0;         // Of the grid.
    bool is_ragged = false;    // Its length varies, and the grid has the greatest.
    bool is_reversed = false;  // Its first position is its last iteration.
    bool operator==(const Axis&) const = default;
  };
  const ir::Inst* nest = nullptr;  // The outermost For.
  std::vector<Axis> axes;          // From the outside in.
  std::vector<Carried> carried;    // By the outermost For.
  std::set<int> contended;
  std::vector<Scratch> scratch;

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

struct Verdict {
  NestPlan plan;
  Shape grid;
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
};

Verdict judge_nest(Prover& prover, const NestOptions& options);

}  // namespace qc::loops
