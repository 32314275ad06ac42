// How the values that a For carries pass from one iteration to the next.
#pragma once

#include <set>

#include "compiler/analysis/outline.h"

namespace qc::loops {

using analysis::Outline;

struct Carried {
  enum class Kind : uint8_t {
    Recurrence,  // An iteration depends on it.
    Reduction,   // Only updated, by `combine`.
    Last,        // Only replaced.
    Best,        // `if x > best; best = x; end`, where `combine` is Max; or Min.
    Winner,      // Replaced just when the Best is, as the place of a maximum is.
    Scan,        // Updated by `combine`, and also read. See scans.h.
  };
  Kind kind = Kind::Recurrence;
  ir::Op combine = ir::Op::Add;
  bool first_wins = false;  // Of equal candidates for the Best.
  bool compares = false;    // A Scan that is written as a Best is, and so treats ties and NaN as that does.

  // A Last that is only given one int, as `found = 1`. It matters whether an iteration does, but not which.
  bool is_mark = false;
  // The ids of the values that may be the carried value itself, or an update of it.
  std::set<int> chain;

  const ir::Inst* reader = nullptr;  // One that does more than update it.

  bool operator==(const Carried&) const = default;
};

// Whether updates by this operation may be reordered; a Sub adds the negative of its second operand.
constexpr bool is_update(ir::Op op) {
  return op == ir::Op::Add || op == ir::Op::Sub || op == ir::Op::Mul ||
         (op >= ir::Op::Min && op <= ir::Op::Xor);
}

// A product of floats must keep its order: that of some may overflow, or vanish, where the whole does not.
constexpr bool commutes(ir::Op update, Type type) { return update != ir::Op::Mul || is_integer(type); }

// One for each of the loop's results. At most one is a Best.
std::vector<Carried> classify_carried(const Outline& outline, const ir::Inst& loop);

// The user's variable, if that is known.
std::string carried_name(const ir::Kernel& kernel, const Carried& carried);

}  // namespace qc::loops
