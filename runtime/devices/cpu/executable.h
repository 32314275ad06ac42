#pragma once

#include "compiler/schedule/cpu/schedule.h"
#include "runtime/devices/cpu/workers.h"
#include "runtime/devices/device.h"

namespace qc::cpu {

// `entry` is the compiled `text` of `plan`.
std::unique_ptr<Executable> make_executable(schedule::cpu::Plan plan, std::string text,
                                            std::shared_ptr<void> entry, Workers& workers);

}  // namespace qc::cpu
