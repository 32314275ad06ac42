#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

// Argument `i` as a file's name. A leading ~/ is the home folder.
std::filesystem::path path_argument(const Call& call, int i);

}  // namespace qc
