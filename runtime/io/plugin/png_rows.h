// A PNG's image data. libpng would make it with zlib, which takes four times as long as ISA-L.
#pragma once

#include <functional>

#include "runtime/core/array.h"

namespace qc {

// Filters and compresses an image of uint8 or uint16, and gives the stream to `write` piece by piece.
void compress_png_rows(Array& image, const std::function<void(std::span<const uint8_t>)>& write);

}  // namespace qc
