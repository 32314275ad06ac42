// MATLAB's .mat files, through matio. Errors give the cause alone.
#pragma once

#include <string>

#include "runtime/core/value.h"

namespace qc {

struct MatCodec {
  Value (*decode)(std::string_view file, const std::string& variable);
  std::string (*encode)(const Value& value);
};

extern "C" [[gnu::visibility("default")]] const MatCodec qc_mat_codec;

}  // namespace qc
