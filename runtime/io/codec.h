// What the image formats share. An image is a mat for grey, else a cube [row, column, channel].
// Errors give the cause alone; image.cpp adds the file's name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/image.h"
#include "runtime/io/samples.h"

namespace qc {

using Pages = std::vector<ArrayPtr>;

struct Codec {
  Pages (*decode)(std::string_view file, bool all_pages);
  std::string (*encode)(const Pages& pages);
  // Of a file that decodes. Null if the format has nothing to tell.
  ImageNotes (*survey)(std::string_view file) = nullptr;
};

extern const Codec bmp_codec;
extern const Codec pnm_codec;

// The formats that take a library are in the images plugin.
extern "C" {
[[gnu::visibility("default")]] extern const Codec qc_png_codec;
[[gnu::visibility("default")]] extern const Codec qc_jpeg_codec;
[[gnu::visibility("default")]] extern const Codec qc_tiff_codec;
}

// An unwritten image, or an Error when a header claims a size beyond the limits.
ArrayPtr make_image(Type type, int64_t rows, int64_t columns, int64_t channels);

// Turns an image upright, given its TIFF or EXIF orientation.
ArrayPtr orient(const ArrayPtr& image, int orientation);

// Channels after the fourth are kept. `inverted` says that 0 is full ink.
ArrayPtr cmyk_to_rgb(Array& image, bool inverted);

}  // namespace qc
