// Image files. An image is a mat for grey, else a cube [row, column, channel].
#pragma once

#include <filesystem>
#include <vector>

#include "runtime/core/array.h"
#include "runtime/io/file.h"

namespace qc {

struct ImageFile {
  void note(std::string deed, std::string fix) { doubts.push_back({std::move(deed), std::move(fix)}); }

  std::vector<ArrayPtr> pages;
  Doubts doubts;  // How the pages differ from the data in the file. Each follows "`imread` of PATH".
};

// The first page or all, in the file's own element type. The content tells the format.
ImageFile read_image(const std::filesystem::path& path, bool all_pages);

// The extension tells the format. The samples are converted to `type`.
void write_image(const std::filesystem::path& path, const std::vector<ArrayPtr>& pages, Type type);

// `image` has 1 to 4 channels of uint8.
std::string encode_png(const ArrayPtr& image);

}  // namespace qc
