// Which loops of a position can have their rounds shared among a team of lanes, and how.
#pragma once

#include "compiler/ir/affine.h"
#include "compiler/loops/carried.h"

namespace qc::teams {

// What becomes of a value that the loop carries.
struct Variable {
  enum class Kind : uint8_t {
    Total,    // Only updated, by `combine`.
    Running,  // Updated by `combine`, and read.
    Last,     // Only replaced.
    Best,     // The extreme of a search; `combine` is Min or Max.
    Winner,   // Replaced just when the Best is.
  };
  Kind kind = Kind::Total;
  ir::Op combine = ir::Op::Add;
  bool first_wins = false;
  std::set<int> chain;  // As in loops::Carried.
};

// One dimension of two accesses. If its test holds, they never meet in different rounds.
struct Gap {
  enum class Kind : uint8_t {
    Points,        // Neither moves: `distance` is not 0.
    Lines,         // Both move by `step`: `distance` is 0, or more than the loop covers.
    LineAndPoint,  // One moves by 1 or -1: `distance` is the counter at which they meet, which it never is.
  };
  Kind kind;
  ir::Affine distance;
  int64_t step = 0;
};

struct SharedLoop {
  const ir::Inst* loop;
  std::vector<Variable> variables;  // One for each result.
  std::vector<size_t> running;      // The Running ones. The update of each reads only those before it.
  // For each pair of accesses that only the launch can keep apart, the gaps of which one must hold.
  std::vector<std::vector<Gap>> gaps;
  bool may_fail = false;
};

// `loop` is a For of a kernel that is not flat.
std::optional<SharedLoop> as_shared(const analysis::Outline& outline, const ir::Inst& loop);

}  // namespace qc::teams
