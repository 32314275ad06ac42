// Image files. An image is a mat for grey, else a cube [row, column, channel].
#pragma once

#include <filesystem>
#include <vector>

#include "runtime/core/array.h"

namespace qc {

// How the first page, as it is read, differs from the data in the file.
struct ImageNotes {
  bool has_more_pages = false;
  bool has_unlisted_pages = false;  // A stack under one TIFF directory, of which only the first is read.
  // ImageJ keeps measurements, and these two only say how to show them.
  bool has_imagej_colours = false;
  bool has_imagej_inversion = false;
};

struct ImageFile {
  std::vector<ArrayPtr> pages;
  ImageNotes notes;
};

// The first page or all, in the file's own element type. The content tells the format.
ImageFile read_image(const std::filesystem::path& path, bool all_pages);

// The extension tells the format. The samples are converted to `type`.
void write_image(const std::filesystem::path& path, const std::vector<ArrayPtr>& pages, Type type);

// `image` has 1 to 4 channels of uint8.
std::string encode_png(const ArrayPtr& image);

}  // namespace qc
