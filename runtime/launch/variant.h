// Connects lowered code to the values of a running program.
#pragma once

#include "compiler/lower/host.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/value.h"

namespace qc {

// Answers lowering's questions from actual values. Use a new one for each attempt.
class LiveHost : public lower::Host {
 public:
  LiveHost(std::span<const Value> roots, Globals& globals) : roots_(roots), globals_(globals) {}

  lower::Facts inspect(const lower::Path& path) override;
  void restart() override { values_.clear(); }
  std::optional<Number> item(int input, int64_t offset) override;
  void widen(int input, Type type) override;

  // Whether an array seen so far needs 64-bit offsets.
  bool has_wide_array() const;

 private:
  std::span<const Value> roots_;
  Globals& globals_;
  std::vector<const Value*> values_;
};

// Whether `count` elements need 64-bit offsets.
inline bool is_wide(int64_t count) { return count >= threshold::wide_count(); }

// The parameters and buffers of one launch. Keeping one between launches saves allocations.
struct Binding {
  enum class Fit : uint8_t { OtherTypes, OtherValues, Exact };

  // Follows the lowered code's paths from `roots`, and fills the vectors if all that it relies on still
  // holds. Parameters of kind Seed are left at 0.
  Fit bind(const lower::Lowered& lowered, std::span<const Value> roots, Globals& globals, const Shape& grid);

  std::vector<const Value*> inputs;
  std::vector<Number> params;
  std::vector<Array*> buffers;
};

// The value of a result from the kernel's outputs. One that is only assigned is 0 where no position assigned
// it.
Value result_value(const lower::Lowered::Result& result, std::span<const Number> outputs);

}  // namespace qc
