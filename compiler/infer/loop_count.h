// The number of a loop's iterations, as a formula that a host can evaluate.
#pragma once

#include <set>

#include "compiler/ir/ir.h"

namespace qc::analysis {
class Bounds;
}

namespace qc::lower {

// Arithmetic on a kernel's integer parameters.
struct Count {
  ir::Op op = ir::Op::Param;  // Add, Sub, Mul, Div, Min or Max, if it has operands.
  ir::Size size;              // Else its value.
  std::vector<Count> operands;
};

// In C's notation. `names` are those of the parameters, and `prefix` goes before min and max.
std::string count_text(const Count& count, std::span<const std::string> names, std::string_view prefix = "");

std::string_view count_sign(ir::Op op);

// The iterations of a For, if arithmetic on ints gives them. Less than 0 means none.
std::optional<Count> count_of(analysis::Bounds& bounds, const ir::Inst& loop);
void note_params(const Count& count, std::set<int>& params);

}  // namespace qc::lower
