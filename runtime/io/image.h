// Image files. An image is a mat for grey, else a cube [row, column, channel].
#pragma once

#include <filesystem>
#include <vector>

#include "runtime/core/array.h"

namespace qc {

struct ImageFile {
  // How the pages differ from the data in the file.
  struct Note {
    std::string deed;  // It follows "`imread` of PATH".
    std::string fix;

    bool operator==(const Note&) const = default;
  };

  // Once, however many pages it is true of.
  void note(std::string deed, std::string fix);

  std::vector<ArrayPtr> pages;
  std::vector<Note> notes;
};

// The first page or all, in the file's own element type. The content tells the format.
ImageFile read_image(const std::filesystem::path& path, bool all_pages);

// The extension tells the format. The samples are converted to `type`.
void write_image(const std::filesystem::path& path, const std::vector<ArrayPtr>& pages, Type type);

// `image` has 1 to 4 channels of uint8.
std::string encode_png(const ArrayPtr& image);

}  // namespace qc
