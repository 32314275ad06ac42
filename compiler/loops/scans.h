// Recognises a loop that is a scan: its iterations read running values, but none needs them to know what it
// contributes to them.
#pragma once

#include "compiler/analysis/prover.h"
#include "compiler/loops/carried.h"
#include "compiler/loops/late.h"

namespace qc::loops {

// An array in which a counter gives each iteration elements of its own, as in `y[k] = v; k += 1`. If the loop
// takes the counter from k0 to k1, the indices along `dimension` lie in stride*k0 + lowest..stride*k1 +
// highest.
struct Slots {
  int buffer = 0;
  size_t dimension = 0;
  size_t counter = 0;  // Among the carried values.
  int64_t stride = 1;
  int64_t lowest = 0;
  int64_t highest = 0;
  // The counter might wrap within a run, so the accesses keep their checks.
  bool stays_checked = false;

  // In `x[k] = x[i]`, the loads keep ahead of the slots if the first does: k0 + highest < first_read. They
  // then see what the array held before the loop, which the survey copies.
  std::set<const ir::Inst*> loads_ahead;
  int64_t first_read = std::numeric_limits<int64_t>::max();

  bool operator==(const Slots&) const = default;
};

struct Scans {
  std::vector<Carried> carried;  // Of the kinds Scan, Reduction and Last.
  std::vector<Slots> slots;
  Late late;
};

// `run_length` iterations in a row will be counted from 0. Other conflicts in arrays are not looked at.
std::optional<Scans> find_scans(analysis::Prover& prover, const ir::Inst& loop, std::vector<Carried> carried,
                                int64_t run_length);

// The start value that changes no total of the scan, and what two totals in a row come to.
Number scan_identity(const Carried& scan, Type type);
Number scan_total(const Carried& scan, const Number& earlier, const Number& later);

}  // namespace qc::loops
