// Runs a group on the threads of a cpu, strip by strip; see compiler/pipeline/strips.h.
#pragma once

#include "compiler/pipeline/strips.h"
#include "runtime/devices/cpu/executable.h"

namespace qc::graph {

// Memory for windows. A kernel gets an address at which the rows of a window fall in it, and its idle vector
// lanes read from that address on. So it lies amid pages that can be read, but are never written.
class Scratch {
 public:
  // Good until the next call.
  std::byte* take(size_t bytes, size_t margin);

 private:
  std::shared_ptr<std::byte> mapping_;
  std::byte* start_ = nullptr;
  size_t bytes_ = 0;
  size_t margin_ = 0;
};

struct StripStage {
  const pipeline::Stage& stage;
  const cpu::RowExecutable& code;
  std::vector<Number> params;
};

// The outputs are the last stage's. It throws only before it has changed anything.
void run_strips(const pipeline::Strips& plan, std::span<const StripStage> stages,
                std::span<const ArrayPtr> arrays, std::span<Number> outputs, cpu::Workers& workers,
                Scratch& scratch);

}  // namespace qc::graph
