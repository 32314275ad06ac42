// Signals, the stack and the exit status.
#pragma once

#include <csignal>
#include <functional>
#include <string>

namespace qc::cli {

// Runs `body` on a thread with room for deep recursion, and returns the exit status.
int supervise(const std::function<int()>& body);

// Ctrl-C always sets interrupt_requested. With this on, it also ends a process that does not stop by itself,
// as in a long call of a library or a driver.
void exit_on_interrupt(bool exits);

// While it lasts, a crash writes this text on stderr before it ends the process. An 'unchecked access can
// cause one.
class CrashNotice {
 public:
  explicit CrashNotice(std::string text);
  CrashNotice(const CrashNotice&) = delete;
  ~CrashNotice();

 private:
  std::string text_;
  struct sigaction outer_action_ {};
};

// What `body` returns, or the status for what it throws, which is reported.
int status_of(const std::function<int()>& body);

}  // namespace qc::cli
