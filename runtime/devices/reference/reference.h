// The device that defines what a kernel means: it runs the IR exactly as given, one position after another in
// row-major order, block by block. Under --check it also reports races, reads of unwritten elements, broken
// 'unchecked promises and barriers that only some positions reach. It warns of dropped writes. It takes
// scalar IR only.
#pragma once

#include "runtime/devices/device.h"

namespace qc {

std::unique_ptr<Device> make_reference_device(const Options& options);

}  // namespace qc
