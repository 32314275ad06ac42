// MATLAB's .mat files, through matio. Errors give the cause alone.
#pragma once

#include <filesystem>
#include <string>

#include "runtime/core/value.h"

namespace qc {

struct MatCodec {
  Value (*decode)(const std::filesystem::path& path, std::string_view contents, const std::string& variable);
  std::string (*encode)(const Value& value);
};

extern "C" [[gnu::visibility("default")]] const MatCodec qc_mat_codec;

}  // namespace qc
