#include "runtime/cli/commands.h"
#include "runtime/core/console.h"
#include "runtime/devices/open_device.h"

namespace qc::cli {

int devices_command(const Invocation& /*invocation*/) {
  for (const DeviceListing& device : list_devices())
    write_output(fmt::format("{:<11}{}\n", device.name, device.description));
  return 0;
}

}  // namespace qc::cli
