// What cannot be known of an iteration before the earlier ones have run.
#pragma once

#include <set>

#include "compiler/analysis/outline.h"

namespace qc::loops {

struct Late {
  std::set<int> ids;

  bool operator()(ir::Value value) const { return ids.contains(value.id); }
  // Whether late values decide the path through an If, For or While.
  bool steers(const ir::Inst& inst) const;
  bool operator==(const Late&) const = default;
};

// The seeds, and all in `loop` that follows from them.
Late late_values(const analysis::Outline& outline, const ir::Inst& loop, ir::Values seeds);

// What `loop` loads from arrays that it also writes.
ir::Values rewritten_loads(const analysis::Outline& outline, const ir::Inst& loop);

// Those of them that may see what their own iteration wrote.
ir::Values loads_after_stores(const analysis::Outline& outline, const ir::Inst& loop);

}  // namespace qc::loops
