#pragma once

#include <list>
#include <set>

#include "runtime/core/options.h"
#include "runtime/launch/strips.h"
#include "runtime/launch/variant.h"

namespace qc {

// Puts off a few large cpu launches, until one of their arrays is used or more arrive. By then the program
// may have dropped the array between two of them, and they can be fused.
class LaunchQueue : public PendingWork {
 public:
  explicit LaunchQueue(const Options& options) : options_(options) {}
  LaunchQueue(const LaunchQueue&) = delete;
  ~LaunchQueue() override { mark(nullptr); }

  // Whether waiting cannot be seen: the kernel ends, and reports nothing.
  static bool accepts(const ir::Kernel& kernel, const Executable& executable);

  // False if the launch is not worth putting off. The first three must last until it has run.
  bool push(const lower::Lowered& lowered, Executable& executable, StripPlan& plan, const Binding& binding);
  void finish() override;

 private:
  void run_oldest();
  void mark(PendingWork* work) const;

  const Options& options_;
  std::list<RowLaunch> launches_;
  std::set<std::string> explained_;
};

}  // namespace qc
