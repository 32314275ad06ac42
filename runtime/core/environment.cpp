#include "runtime/core/environment.h"

#include <cstdlib>
#include <sstream>

namespace qc {

Options options_from_environment() {
  Options options;
  if (const char* device = std::getenv("QC_DEVICE"); device && *device) options.device = device;
  const char* path = std::getenv("QC_PATH");
  std::istringstream folders(path ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) options.import_folders.emplace_back(folder);
  }
  return options;
}

}  // namespace qc
