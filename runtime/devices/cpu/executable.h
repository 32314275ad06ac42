#pragma once

#include "compiler/schedule/cpu/schedule.h"
#include "runtime/devices/cpu/workers.h"
#include "runtime/devices/device.h"

namespace qc::cpu {

// A kernel that can also run on some rows of its grid, so that its caller can interleave it with another.
class RowExecutable : public Executable {
 public:
  // Whether it has rows, needs no memory of its own, and has no effect but its stores.
  virtual bool runs_by_rows() const = 0;
  // On the calling thread; several may call at once.
  virtual void run_rows(std::span<const Number> params, std::span<void* const> buffers,
                        ir::Interval rows) const = 0;
  virtual Workers& workers() const = 0;
};

// `entry` is the compiled `plan`, whose kernel needs no body. `text` writes its LLVM IR.
std::unique_ptr<Executable> make_executable(schedule::cpu::ThreadPlan plan, std::function<std::string()> text,
                                            std::shared_ptr<void> entry, Workers& workers);

}  // namespace qc::cpu
