// Windows and OS/2 bitmaps: palettes, run lengths and bit fields.
#include <algorithm>
#include <array>
#include <limits>

#include "compiler/support/error.h"
#include "runtime/io/codec.h"

namespace qc {
namespace {

enum Compression : uint32_t { Plain = 0, Rle8 = 1, Rle4 = 2, BitFields = 3, AlphaBitFields = 6 };

constexpr uint32_t file_header_size = 14;
constexpr uint32_t os2_header_size = 12;
constexpr uint32_t info_header_size = 40;
constexpr uint32_t os2_long_header_size = 64;
constexpr uint32_t v4_header_size = 108;
constexpr std::array<uint32_t, 4> byte_masks{0xFF0000, 0xFF00, 0xFF, 0xFF000000};

struct Bitmap {
  int64_t rows = 0;
  int64_t columns = 0;
  bool top_down = false;
  int bits = 0;
  uint32_t compression = Plain;
  std::array<uint32_t, 4> masks{};  // Red, green, blue, alpha.
  std::array<std::array<uint8_t, 3>, 256> palette{};
  std::string_view pixels;

  int channels() const { return masks[3] ? 4 : 3; }
  uint8_t* row(Array& image, int64_t stored) const {
    return &writable_samples<uint8_t>(image)[(top_down ? stored : rows - 1 - stored) * columns * channels()];
  }
};

int64_t padded_row_bytes(int64_t columns, int bits) { return (columns * bits + 31) / 32 * 4; }

void check_encoding(const Bitmap& bitmap) {
  const int bits = bitmap.bits;
  const bool known_depth = bits == 24 || (bits <= 32 && std::has_single_bit(static_cast<unsigned>(bits)));
  const uint32_t method = bitmap.compression;
  const bool fits = method == Plain || (method == Rle8 && bits == 8) || (method == Rle4 && bits == 4) ||
                    ((method == BitFields || method == AlphaBitFields) && (bits == 16 || bits == 32));
  if (!known_depth || !fits)
    fail("a BMP of {} bits a pixel with compression {} is not supported", bits, method);
}

// `extension` is what follows the first 40 bytes of the header: the masks are there, in or after the header.
void read_masks(Bitmap& bitmap, uint32_t header_size, ByteReader extension) {
  if (bitmap.compression == Plain) {
    bitmap.masks = bitmap.bits == 16 ? std::array<uint32_t, 4>{0x7C00, 0x3E0, 0x1F} : byte_masks;
    bitmap.masks[3] = 0;  // A fourth byte is padding.
    return;
  }
  const bool has_alpha = bitmap.compression == AlphaBitFields || header_size >= info_header_size + 16;
  for (int c = 0; c < (has_alpha ? 4 : 3); ++c) bitmap.masks[c] = extension.number(4);
}

void read_palette(Bitmap& bitmap, std::string_view table, size_t entry_size) {
  for (size_t i = 0; i < std::min(table.size() / entry_size, bitmap.palette.size()); ++i) {
    std::reverse_copy(&table[i * entry_size], &table[i * entry_size] + 3, bitmap.palette[i].begin());
  }
}

Bitmap read_header(std::string_view file) {
  ByteReader reader(file);
  reader.take(10);
  const uint32_t pixel_offset = reader.number(4);
  const uint32_t header_size = reader.number(4);
  const bool os2 = header_size == os2_header_size;
  if (header_size < os2_header_size || header_size > 4096) fail("the BMP header is damaged");

  Bitmap bitmap;
  bitmap.columns = static_cast<int32_t>(reader.number(os2 ? 2 : 4));
  const int64_t height = static_cast<int32_t>(reader.number(os2 ? 2 : 4));
  bitmap.rows = std::abs(height);
  bitmap.top_down = height < 0;
  reader.take(2);
  bitmap.bits = static_cast<int>(reader.number(2));
  if (header_size >= info_header_size) {
    bitmap.compression = reader.number(4);
    reader.take(20);
  }
  check_encoding(bitmap);
  if (header_size == os2_long_header_size && bitmap.compression >= BitFields)
    fail("the BMP header is damaged");

  const uint32_t header_end = file_header_size + header_size;
  if (pixel_offset < header_end) fail("the BMP header is damaged: the pixels start inside it");
  const std::string_view front = ByteReader(file).take(pixel_offset);
  bitmap.pixels = file.substr(pixel_offset);
  if (bitmap.bits > 8) {
    read_masks(bitmap, header_size, reader);
  } else {
    read_palette(bitmap, front.substr(header_end), os2 ? 3 : 4);
  }
  return bitmap;
}

void unpack_fields(const Bitmap& bitmap, const uint8_t* source, uint8_t* target) {
  const int size = bitmap.bits / 8;
  const int channels = bitmap.channels();
  for (int c = 0; c < channels; ++c) {
    const int shift = std::countr_zero(bitmap.masks[c]) % 32;
    const uint32_t top = bitmap.masks[c] >> shift;
    for (int64_t x = 0; x < bitmap.columns; ++x) {
      uint32_t pixel = 0;
      for (int i = size - 1; i >= 0; --i) pixel = pixel << 8 | source[x * size + i];
      const uint32_t value = pixel >> shift & top;
      target[x * channels + c] = top == 255 || top == 0 ? value : rescale(value, top, 255);
    }
  }
}

void read_rows(const Bitmap& bitmap, Array& image) {
  const int64_t stride = padded_row_bytes(bitmap.columns, bitmap.bits);
  // Some writers leave out the last row's padding.
  ByteReader(bitmap.pixels).take(stride * (bitmap.rows - 1) + (bitmap.columns * bitmap.bits + 7) / 8);
  for (int64_t y = 0; y < bitmap.rows; ++y) {
    const auto* source = reinterpret_cast<const uint8_t*>(&bitmap.pixels[y * stride]);
    uint8_t* target = bitmap.row(image, y);
    if (bitmap.bits > 8) {
      unpack_fields(bitmap, source, target);
      continue;
    }
    for (int64_t x = 0; x < bitmap.columns; ++x) {
      std::ranges::copy(bitmap.palette[packed_sample(source, x, bitmap.bits)], target + 3 * x);
    }
  }
}

void read_runs(const Bitmap& bitmap, Array& image) {
  enum Escape { EndOfRow, EndOfImage, Skip };
  // Two bytes paint at most 255 pixels. Far fewer bytes than that mean a false size, not skipped pixels.
  if (bitmap.rows * bitmap.columns > (1 << 20) + 1024 * std::ssize(bitmap.pixels)) {
    fail("the file is truncated: {} bytes cannot hold {} pixels", bitmap.pixels.size(), image.count() / 3);
  }
  std::ranges::fill(writable_samples<uint8_t>(image), 0);
  ByteReader reader(bitmap.pixels);
  int64_t y = 0;
  int64_t x = 0;
  const auto paint = [&](std::string_view indices, int count, int period) {
    for (int i = 0; i < count && x < bitmap.columns; ++i, ++x) {
      const uint32_t index =
          packed_sample(reinterpret_cast<const uint8_t*>(indices.data()), i % period, bitmap.bits);
      std::ranges::copy(bitmap.palette[index], bitmap.row(image, y) + 3 * x);
    }
  };
  while (y < bitmap.rows - 1 || (y == bitmap.rows - 1 && x < bitmap.columns)) {
    if (const int run = static_cast<int>(reader.number(1))) {
      paint(reader.take(1), run, 8 / bitmap.bits);
      continue;
    }
    switch (const int code = static_cast<int>(reader.number(1))) {
      case EndOfRow:
        ++y;
        x = 0;
        break;
      case EndOfImage: return;
      case Skip:
        x += reader.number(1);
        y += reader.number(1);
        break;
      default: paint(reader.take((code * bitmap.bits + 15) / 16 * 2), code, code);
    }
  }
}

ArrayPtr decode(std::string_view file) {
  const Bitmap bitmap = read_header(file);
  const ArrayPtr image = make_image(Type::U8, bitmap.rows, bitmap.columns, bitmap.channels());
  if (bitmap.compression == Rle8 || bitmap.compression == Rle4) {
    read_runs(bitmap, *image);
  } else {
    read_rows(bitmap, *image);
  }
  return image;
}

std::string header_for(const Shape& shape) {
  const auto channels = static_cast<uint32_t>(shape[2]);
  const uint32_t header_size = channels == 4 ? v4_header_size : info_header_size;
  const uint32_t colours = channels == 1 ? 256 : 0;
  const uint32_t pixel_offset = file_header_size + header_size + 4 * colours;
  const int64_t pixel_bytes = shape[0] * padded_row_bytes(shape[1], 8 * channels);
  if (pixel_offset + pixel_bytes > std::numeric_limits<uint32_t>::max()) fail("the limit for a BMP is 4 GiB");

  constexpr uint32_t dots_a_metre = 2835;
  constexpr uint32_t srgb = 0x73524742;
  std::string header = "BM";
  const auto append = [&](std::initializer_list<int64_t> words) {
    for (const int64_t word : words) header.append(reinterpret_cast<const char*>(&word), 4);
  };
  append({pixel_offset + pixel_bytes, 0, pixel_offset, header_size, shape[1], shape[0],
          1 | 8 * channels << 16, channels == 4 ? BitFields : Plain, pixel_bytes, dots_a_metre, dots_a_metre,
          colours, 0});
  if (channels == 4) append({byte_masks[0], byte_masks[1], byte_masks[2], byte_masks[3], srgb});
  for (uint32_t grey = 0; grey < colours; ++grey) append({grey * 0x010101});
  header.resize(pixel_offset);
  return header;
}

std::string encode(Array& image) {
  const Shape& shape = image.shape();
  const int64_t row_bytes = shape[1] * shape[2];
  std::string file = header_for(shape);
  for (int64_t y = shape[0] - 1; y >= 0; --y) {
    const size_t start = file.size();
    file.append(raw_bytes(image).substr(y * row_bytes, row_bytes));
    for (size_t at = start; shape[2] > 1 && at < file.size(); at += shape[2])
      std::swap(file[at], file[at + 2]);
    file.resize(start + padded_row_bytes(row_bytes, 8));
  }
  return file;
}

}  // namespace

const Codec bmp_codec{decode, encode};

}  // namespace qc
