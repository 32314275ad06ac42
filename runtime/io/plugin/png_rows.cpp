#include "runtime/io/plugin/png_rows.h"

#include <isa-l/igzip_lib.h>
#include <png.h>

#include <algorithm>

#include "compiler/support/error.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr size_t piece_bytes = size_t{1} << 16;

// On photos, searching for the best filter takes most of the time and saves little.
void append_filtered(std::vector<uint8_t>& out, Array& image, int64_t y) {
  const size_t stride = image.bytes() / image.shape()[0];
  const std::span<const uint8_t> row = samples<uint8_t>(image).subspan(y * stride, stride);
  out.push_back(PNG_FILTER_VALUE_UP);
  const auto start = out.insert(out.end(), row.begin(), row.end());
  if (y > 0) std::transform(start, out.end(), row.data() - stride, start, std::minus<uint8_t>());
  if (image.type() != Type::U16) return;
  for (auto sample = start; sample != out.end(); sample += 2) std::swap(sample[0], sample[1]);
}

}  // namespace

void compress_png_rows(Array& image, const std::function<void(std::span<const uint8_t>)>& write) {
  const auto stream = std::make_unique<isal_zstream>();
  std::vector<uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = workspace.data();
  stream->level_buf_size = workspace.size();
  stream->gzip_flag = IGZIP_ZLIB;

  const int64_t rows = image.shape()[0];
  std::vector<uint8_t> filtered;
  std::vector<uint8_t> piece(piece_bytes);
  for (int64_t y = 0; stream->internal_state.state != ZSTATE_END;) {
    if (stream->avail_in == 0 && y < rows) {
      filtered.clear();
      while (y < rows && filtered.size() < piece_bytes) append_filtered(filtered, image, y++);
      stream->next_in = filtered.data();
      stream->avail_in = filtered.size();
      stream->end_of_stream = y == rows;
    }
    stream->next_out = piece.data();
    stream->avail_out = piece.size();
    if (isal_deflate(stream.get()) != COMP_OK) fail("the image cannot be compressed");
    if (stream->next_out != piece.data()) write({piece.data(), stream->next_out});
  }
}

}  // namespace qc
