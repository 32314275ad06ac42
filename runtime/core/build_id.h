#pragma once

#include <string>

namespace qc {

// The linker's hash of the executable or library that holds qc, as it was loaded. Empty if it has none.
const std::string& build_id();

}  // namespace qc
