// Values as text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/support/shapes.h"
#include "runtime/core/value.h"

namespace qc {

// As `print` writes it, without the final line break.
std::string display(const Value& value);

// As `type` gives it: "int", "mat", "cube[uint8]", "string".
std::string type_text(const Value& value, Type scalar);

// For messages: "the int 3", "a mat of size [2,3]".
std::string describe(const Value& value, Type scalar);

// As `sprintf` gives it.
std::string format_values(std::string_view format, std::span<const Value> values);

}  // namespace qc
