// What a library function needs to know of the hardware, to choose an algorithm and to run it.
#pragma once

#include "compiler/support/thresholds.h"
#include "runtime/builtins/builtin.h"
#include "runtime/devices/cpu/team.h"

namespace qc {

// Whether kernels run on a GPU, where moving an array to the host costs more than most work on it.
bool runs_on_gpu(Context& context);
bool kernels_have_doubles(Context& context);

// Before a large job of the library that has a way for the host and one for a GPU; see DeviceChoice::expect.
void expect_work(Context& context, std::string_view job, double instructions, size_t bytes);

// Built-in functions that tell stdlib/ a threshold.
template <const threshold::Threshold& value>
std::vector<Value> give(const Call& /*call*/) {
  return {Number::of_count(value())};
}

template <const threshold::Threshold& on_cpu, const threshold::Threshold& on_gpu>
std::vector<Value> give(const Call& call) {
  return {Number::of_count(runs_on_gpu(call.context) ? on_gpu() : on_cpu())};
}

// The threads of the host, as --threads allows them. Little work stays with the caller, and opens no device.
cpu::Team host_team(Context& context, int64_t elements);

}  // namespace qc
