// NumPy's .npy files. Errors give the cause alone.
#pragma once

#include <string>
#include <string_view>

#include "runtime/core/value.h"

namespace qc {

constexpr std::string_view npy_signature = "\x93NUMPY";

// An array in the file's element type, or a number for a shape of ().
Value decode_npy(std::string_view file);
std::string encode_npy(const Value& value);

}  // namespace qc
