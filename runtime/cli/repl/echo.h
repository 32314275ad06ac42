// Values as the prompt shows them: in full when small, else by shape, type, range and a corner.
#pragma once

#include <string>

#include "runtime/core/value.h"

namespace qc::cli {

// Without a final line break. The lines after the first start with `indent` spaces where they must line up.
std::string echo_text(const Value& value, Type scalar, size_t indent = 0);

// On one line.
std::string summary(const Value& value, Type scalar);

}  // namespace qc::cli
