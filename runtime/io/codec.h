// What the image formats share. An image is a mat for grey, else a cube [row, column, channel].
// Errors give the cause alone; image.cpp adds the file's name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/image.h"
#include "runtime/io/samples.h"
#include "runtime/io/volume.h"

namespace qc {

using Pages = std::vector<ArrayPtr>;

// A format of one image, which is in memory as a whole.
struct Codec {
  ArrayPtr (*decode)(std::string_view file);
  std::string (*encode)(Array& image);
};

struct PagedCodec {
  ImageFile (*read)(const InputFile& file, bool all_pages);
  void (*write)(const Pages& pages, const OutputFile& file, const Progress& progress);
};

extern const Codec bmp_codec;
extern const Codec pnm_codec;

// The formats that take a library are in the images plugin.
extern "C" {
[[gnu::visibility("default")]] extern const Codec qc_png_codec;
[[gnu::visibility("default")]] extern const Codec qc_jpeg_codec;
[[gnu::visibility("default")]] extern const PagedCodec qc_tiff_codec;
[[gnu::visibility("default")]] extern const VolumeFormat qc_png_volumes;
[[gnu::visibility("default")]] extern const VolumeFormat qc_tiff_volumes;
}

bool is_tiff(std::string_view head);
bool is_animated_png(std::string_view file);

// An unwritten image, or an Error when a header claims a size beyond the limits.
ArrayPtr make_image(Type type, int64_t rows, int64_t columns, int64_t channels);

// Turns an image upright, given its TIFF or EXIF orientation.
ArrayPtr orient(const ArrayPtr& image, int orientation);

// Channels after the fourth are kept. `inverted` says that 0 is full ink.
ArrayPtr cmyk_to_rgb(Array& image, bool inverted);

}  // namespace qc
