#pragma once

#include "compiler/schedule/cpu/schedule.h"
#include "runtime/devices/cpu/workers.h"
#include "runtime/devices/device.h"

namespace qc::cpu {

// Memory that will soon be read, of which a kernel may prefetch some.
struct Upcoming {
  std::byte* memory = nullptr;
  schedule::cpu::Fetcher::Cursor cursor;
};

// A kernel that can also run on some rows of its grid, so that its caller can interleave it with another.
class RowExecutable : public Executable {
 public:
  // It is at its best on a multiple of so many rows. 0 if it runs only as a whole.
  virtual int64_t granule() const = 0;
  // On the calling thread; several may call at once. The grid has `all_rows`. Each of `totals` gets what
  // these rows add to an output, in the type of its accumulator.
  virtual void run_rows(std::span<const Number> params, std::span<void* const> buffers, ir::Interval rows,
                        int64_t all_rows, std::span<Number> totals, Upcoming& upcoming) const = 0;
};

// Of a cpu device.
Workers& workers_of(Device& device);

// `entry` is the compiled `plan`, whose kernel needs no body. `text` writes its LLVM IR.
std::unique_ptr<Executable> make_executable(schedule::cpu::ThreadPlan plan, std::function<std::string()> text,
                                            std::shared_ptr<void> entry, Workers& workers);

}  // namespace qc::cpu
