#pragma once

#include "compiler/ir/ir.h"

namespace qc::transform {

enum class Wrapping : uint8_t {
  Plain,
  // An index that steps with the grid's last dimension is first tried unwrapped, under AllAgree, so that most
  // accesses of the border stay contiguous.
  ForVectors,
  Brief,  // The least code: a division for each index that wraps, and no branch around a 'safe load.
  Named,  // For C that people read: one operation for each index that wraps, and for each step of an offset.
};

// Makes every access flat: wraps indices, guards 'safe ones, and turns a failed check into a Fault whose rank
// is the row-major number of the position. A position that has faulted leaves its While loops.
ir::Kernel lower_boundaries(const ir::Kernel& kernel, Wrapping wrapping = Wrapping::Plain);

}  // namespace qc::transform
