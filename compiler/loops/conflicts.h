// Whether two iterations of a loop can touch one element of an array.
#pragma once

#include <set>

#include "compiler/analysis/prover.h"

namespace qc::loops {

using analysis::Prover;

// A small array whose elements each iteration writes before it reads them, so each can have its own.
struct Scratch {
  int buffer;
  std::vector<int64_t> extents;
  std::set<int64_t> written;  // The offsets that every iteration writes; none writes another.
  bool operator==(const Scratch&) const = default;
};

struct Conflicts {
  // Two accesses whose order matters, if there are any. The first writes.
  const ir::Inst* writer = nullptr;
  const ir::Inst* other = nullptr;
  std::set<int> contended;  // Buffers in which updates by one operator may meet.
  std::vector<Scratch> scratch;
};

// The accesses in `nest` are compared between runs that are in different iterations of `loop` and in the same
// iteration of each loop in `alike`. All these are For loops, and `nest` is or holds the others.
struct ConflictScope {
  const ir::Inst& nest;
  const ir::Inst& loop;
  std::span<const ir::Inst* const> alike;
  analysis::System given;  // What holds of both iterations, where both accesses are in `loop`.
  std::set<int> exempt;    // Buffers.
};

Conflicts find_conflicts(Prover& prover, const ConflictScope& scope);

}  // namespace qc::loops
