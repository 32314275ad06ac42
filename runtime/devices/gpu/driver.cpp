#include "runtime/devices/gpu/driver.h"

#include "compiler/support/error.h"

namespace qc::gpu {

void Driver::fail_to_build(const std::string& entry, const std::string& log) const {
  throw Error({}, fmt::format("the compiler of {} refused the code for `{}`:\n{}", info_.name, entry, log),
              "--device cpu does not need that compiler");
}

}  // namespace qc::gpu
