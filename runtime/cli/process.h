// Signals, the stack and the exit status.
#pragma once

#include <functional>

namespace qc::cli {

// Runs `body` on a thread with room for deep recursion, and returns the exit status.
int supervise(const std::function<int()>& body);

// Ctrl-C always sets interrupt_requested. With this on, it also ends a process that does not stop by itself,
// as in a long call of a library or a driver.
void exit_on_interrupt(bool exits);

// What `body` returns, or the status for what it throws, which is reported.
int status_of(const std::function<int()>& body);

}  // namespace qc::cli
