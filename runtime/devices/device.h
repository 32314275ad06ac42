#pragma once

#include <memory>
#include <span>

#include "compiler/analysis/coordinates.h"
#include "compiler/ir/ir.h"
#include "compiler/support/error.h"
#include "runtime/core/array.h"
#include "runtime/core/options.h"

namespace qc {

struct LaunchArguments {
  std::span<const Number>
      params;  // One for each of the kernel's; the grid follows from them and is not empty.
  std::span<Array* const> buffers;       // One for each of the kernel's; null unless it is Global.
  std::span<Number> outputs;             // Filled in, each with its output's type.
  analysis::PositionNamer namer;         // For --check; usually empty.
  std::function<void(Diagnostic)> warn;  // Needed if a site is a Warning.
  bool is_interruptible = true;          // By Ctrl-C, which leaves the arrays half written.
  bool may_shrink_block = false;         // The caller will answer a Refusal with a smaller one.
};

// A kernel compiled for one device.
class Executable {
 public:
  virtual ~Executable() = default;
  // May return before the work is done, unless the kernel has outputs or sites. Throws the Error of a Fault.
  // Launches that were put off run first, so that none starts from inside another.
  void run(const LaunchArguments& arguments) {
    for (const Array* array : arguments.buffers) {
      if (array) array->settle();
    }
    launch(arguments);
  }
  // A device that picks its code by the launch does so here, if asked, and else in run(). Returns what is
  // left to compile, if anything, which may be done on another thread.
  virtual std::function<void()> prepare(const LaunchArguments& /*arguments*/) { return {}; }
  // For --explain: what the schedule does.
  virtual std::string summary() const = 0;
  // The generated text.
  virtual std::string code() const = 0;

 private:
  virtual void launch(const LaunchArguments& arguments) = 0;
};

class Device {
 public:
  enum class Kind : uint8_t { Reference, Cpu, OpenCl, Cuda };

  virtual ~Device() = default;
  virtual Kind kind() const = 0;
  virtual std::string name() const = 0;  // As --device takes it.
  // The kernel is as lowering left it, or specialised. The device runs its own passes.
  virtual std::unique_ptr<Executable> compile(const ir::Kernel& kernel) = 0;
  virtual void synchronize() {}
  // False if a launch might not get so much memory.
  virtual bool is_sure_to_hold(size_t bytes) const;
  virtual int64_t max_block_positions() const { return 1024; }
};

// A device cannot do some work, and has changed no array.
class Refusal : public Error {
 public:
  explicit Refusal(Error cause, int most_threads = 0) : Error(std::move(cause)), most_threads(most_threads) {}

  int most_threads;  // If not 0, groups of so many threads would do.
};

}  // namespace qc
