// Updates that several threads may make to one element.
//
// An atomic instruction costs as much as tens of plain ones, so it is the last resort. An array that is only
// updated, by one operator, is a histogram: threads update copies of it, which the device merges afterwards.
// A small one is copied whole. Any other is cut into pages, and the kernel finds its own copy of a page in a
// table, so that a thread pays only for the part that it touches. See runtime/devices/cpu/histogram_copies.h.
#pragma once

#include "compiler/ir/ir.h"

namespace qc::schedule::cpu {

// In a table of pages, one of which the thread has no copy.
constexpr int64_t missing_page = 1;

struct Histogram {
  int buffer;
  ir::Op combine;

  // The rest is -1 if the kernel takes a whole copy in place of the buffer.
  int page_bits = -1;  // A parameter: a page has 2 to this power of elements.
  int pages = -1;      // A buffer of I64: for each page, what to add to an offset to reach the thread's copy.
  int miss = -1;  // The site of a Print that hands an update of a missing page to the device. Its values are
                  // the thread, the offset and the bits of the operand.
};

struct Scatter {
  static constexpr int64_t alone = -1;

  std::vector<Histogram> histograms;
  // The caller supplies the tables of pages and `thread`. Exported code has no such caller.
  bool has_device = false;
  int thread =
      -1;  // If not -1, a parameter: the number of the thread, or `alone`, which spares it all atomics.
  int threads_to_repay_atomics = 0;  // Fewer are slower than one alone.

  std::string summary() const;  // Empty, or each remark after a comma.
};

// `kernel` is what one position does.
Scatter plan_scatter(const ir::Kernel& kernel, bool has_device);

// Leaves only atomic additions and CompareSwap, and notes in `scatter` what it adds to the interface.
ir::Kernel lower_updates(const ir::Kernel& kernel, Scatter& scatter);

}  // namespace qc::schedule::cpu
