#pragma once

#include <atomic>
#include <string_view>

#include "compiler/support/error.h"

namespace qc {

// The program's stdout. Throws an Error when it is closed or full.
void write_output(std::string_view text);
// Stderr, after what is pending on stdout.
void write_message(std::string_view text);
// On stderr, in colour on a terminal.
void report(const Diagnostic& diagnostic);

// Set by Ctrl-C. The interpreter and CPU kernels poll it.
extern std::atomic<bool> interrupt_requested;
struct Interrupted {};

inline void poll_interrupt() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw Interrupted{};
}

}  // namespace qc
