// The step between the two launches of a scan. There are few runs, so the host takes it.
#pragma once

#include "compiler/loops/scans.h"
#include "runtime/core/array.h"

namespace qc {

// Turns the total of each run in `table` into the value that the run starts with, and puts the last result
// after them. Returns false if a sum of floats may round.
bool accumulate_runs(const loops::Carried& scan, const Number& start, Array& table);

// Whether all the slots that a counter hands out lie within `extent`, and behind the loads. `table` has been
// accumulated.
bool slots_fit(const loops::Slots& slots, Array& table, int64_t extent);

}  // namespace qc
