#include "runtime/devices/gpu/driver.h"

#include "compiler/support/error.h"

namespace qc::gpu {

void Driver::fail_to_build(const std::string& entry, const std::string& log) const {
  throw Error({}, fmt::format("the compiler of {} refused the code for `{}`:\n{}", info_.name, entry, log),
              "--device cpu does not need that compiler");
}

Refusal lack(std::string_view device, std::string_view feature, Location location) {
  return Refusal({location, fmt::format("this kernel needs {}, which {} does not have", feature, device),
                  "use --device auto, which runs such a kernel on the CPU"});
}

Refusal too_many_threads(std::string_view device, int threads, int most) {
  return Refusal({{},
                  fmt::format("{} runs this kernel in blocks of at most {} positions, and not of {}", device,
                              most, threads),
                  "launch it with a smaller block"},
                 most);
}

}  // namespace qc::gpu
