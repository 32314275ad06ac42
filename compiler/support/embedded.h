#pragma once

#include <span>
#include <string_view>

namespace qc {

// A text file built into the program by qc_embed() in cmake/layer.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace qc
