#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/support/tuning.h"
#include "compiler/support/types.h"

namespace qc {

struct Options {
  std::string device = "auto";
  Type scalar = Type::F32;
  bool quasar = false;  // Quasar's meanings, where they differ from MATLAB's.
  bool check = false;
  bool check_nan = false;  // Only together with `check`.
  bool explain = false;
  bool profile = false;
  int threads = 0;  // 0 is one for each core.
  bool use_cache = true;
  std::vector<std::filesystem::path> import_folders;
  Tuning tuning;
};

}  // namespace qc
