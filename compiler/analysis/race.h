// What a race is, and how it is worded: the same for --check and for the warning without it.
#pragma once

#include <unordered_set>

#include "compiler/analysis/coordinates.h"
#include "compiler/ir/ir.h"
#include "compiler/support/error.h"

namespace qc::analysis {

enum class Touch : uint8_t { Read, Write, Update };

constexpr Touch touch_of(ir::Op op, const ir::Access& access) {
  if (op == ir::Op::Load) return Touch::Read;
  return op == ir::Op::Store || !access.atomic ? Touch::Write : Touch::Update;
}

// Whether two positions race if they touch one element with no common barrier between.
constexpr bool conflict(Touch a, Touch b) { return a != b || a == Touch::Write; }

// The position with row-major number `offset`.
Coordinates unflatten(int64_t offset, const Shape& shape);

// "position 3" or "position [0,3]", unless the launch has its own words for them.
std::string position_text(const ir::Interface& kernel, const Coordinates& position,
                          const PositionNamer& namer);

// "`x[0,3]`", by the name and rank that the access uses.
std::string element_text(const ir::Interface& kernel, int buffer, const ir::Access& access, int64_t offset,
                         std::span<const Number> params);

// "reads", "writes" or "updates".
std::string_view verb(ir::Op access);

// The loads and stores that pair up at an index that is computed alike, as the two in `h[b] = h[b] + 1` do.
std::unordered_set<const ir::Inst*> write_backs(const ir::Kernel& kernel);

struct Racer {
  ir::Op op;
  Location location;
  std::string position;
  bool is_write_back;
};

Diagnostic race_diagnostic(std::string_view element, const Racer& here, const Racer& other,
                           bool in_one_block);

}  // namespace qc::analysis
