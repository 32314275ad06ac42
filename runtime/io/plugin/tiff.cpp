// Samples are read as stored, since libtiff's RGBA interface would reduce them to 8 bits.
#include <algorithm>
#include <charconv>
#include <cstring>

#include "compiler/support/error.h"
#include "runtime/io/codec.h"
#include "runtime/io/plugin/tiff_file.h"

namespace qc {
namespace {

struct Layout {
  explicit Layout(const TiffFile& file)
      : rows(file.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
        columns(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
        channels(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        bits(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        format(file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        photometric(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
        planes(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels : 1),
        tiled(TIFFIsTiled(file.get())),
        block_rows(tiled ? file.field<uint32_t>(TIFFTAG_TILELENGTH)
                         : std::min<int64_t>(rows, file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP))),
        block_columns(tiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH) : columns) {}

  int64_t block_channels() const { return channels / planes; }
  int64_t block_stride() const { return (block_columns * block_channels() * bits + 7) / 8; }

  int64_t rows, columns, channels;
  int bits, format, photometric;
  int64_t planes;
  bool tiled;
  int64_t block_rows, block_columns;  // Of a strip or a tile.
};

uint16_t sample_format(Type type) {
  return is_float(type) ? SAMPLEFORMAT_IEEEFP : is_unsigned(type) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
}

Type stored_type(const Layout& layout) {
  const int format = layout.format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : layout.format;
  if (format == SAMPLEFORMAT_UINT && layout.bits <= 16) return layout.bits <= 8 ? Type::U8 : Type::U16;
  if (format == SAMPLEFORMAT_IEEEFP && layout.bits == 16) return Type::U16;
  for (Type type : {Type::I8, Type::I16, Type::I32, Type::U32, Type::I64, Type::U64, Type::F32, Type::F64}) {
    if (sample_format(type) == format && 8 * byte_size(type) == layout.bits) return type;
  }
  fail("TIFF samples of {} bits in sample format {} are not supported", layout.bits, layout.format);
}

// Spreads `count` samples of a block's row over `target`, `step` bytes apart.
void unpack_row(const uint8_t* source, int bits, int64_t count, uint8_t* target, int64_t step) {
  const int size = (bits + 7) / 8;
  if (bits == 8 * step) {
    std::memcpy(target, source, count * size);
  } else if (bits % 8 == 0) {
    for (int64_t i = 0; i < count; ++i) std::memcpy(target + i * step, source + i * size, size);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      const uint32_t value = packed_sample(source, i, bits);
      target[i * step] = value;
      if (size == 2) target[i * step + 1] = value >> 8;
    }
  }
}

void read_block(TiffFile& file, const Layout& layout, int64_t top, int64_t left, int64_t plane,
                Array& block) {
  TIFF* tiff = file.get();
  const int64_t rows = layout.tiled ? layout.block_rows : std::min(layout.block_rows, layout.rows - top);
  const tmsize_t bytes = rows * layout.block_stride();
  file.check([&] {
    return bytes ==
           (layout.tiled
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block.write(), bytes)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.write(), bytes));
  });
}

ArrayPtr read_samples(TiffFile& file, const Layout& layout) {
  const Type type = stored_type(layout);
  const int size = byte_size(type);
  ArrayPtr image = make_image(type, layout.rows, layout.columns, layout.channels);
  const ArrayPtr block = make_image(type, layout.block_rows, layout.block_columns, layout.block_channels());
  uint8_t* pixels = writable_samples<uint8_t>(*image).data();
  for (int64_t plane = 0; plane < layout.planes; ++plane) {
    for (int64_t top = 0; top < layout.rows; top += layout.block_rows) {
      for (int64_t left = 0; left < layout.columns; left += layout.block_columns) {
        read_block(file, layout, top, left, plane, *block);
        const int64_t count = std::min(layout.block_columns, layout.columns - left) * layout.block_channels();
        for (int64_t y = top; y < std::min(top + layout.block_rows, layout.rows); ++y) {
          unpack_row(&samples<uint8_t>(*block)[(y - top) * layout.block_stride()], layout.bits, count,
                     pixels + ((y * layout.columns + left) * layout.channels + plane) * size,
                     layout.planes * size);
        }
      }
    }
  }
  return layout.format == SAMPLEFORMAT_IEEEFP && layout.bits == 16 ? widen_halves(*image) : image;
}

ArrayPtr apply_palette(const TiffFile& file, const Layout& layout, const ArrayPtr& stored) {
  uint16_t* maps[3] = {};
  if (layout.bits > 16 || layout.format != SAMPLEFORMAT_UINT ||
      !TIFFGetField(file.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2])) {
    fail("the TIFF has no usable palette");
  }
  // Entries should have 16 bits, but old writers store 8.
  const bool wide = std::ranges::any_of(
      maps, [&](auto* map) { return *std::max_element(map, map + (1 << layout.bits)) > 255; });
  const ArrayPtr indices = convert_samples(stored, Type::U16);
  ArrayPtr image = make_image(Type::U8, layout.rows, layout.columns, layout.channels + 2);
  uint8_t* target = writable_samples<uint8_t>(*image).data();
  const std::span<const uint16_t> source = samples<uint16_t>(*indices);
  for (size_t at = 0; at < source.size(); at += layout.channels) {
    for (const uint16_t* map : maps)
      *target++ = wide ? rescale(map[source[at]], 65535, 255) : map[source[at]];
    for (int c = 1; c < layout.channels; ++c)
      *target++ = rescale(source[at + c], (1 << layout.bits) - 1, 255);
  }
  return image;
}

void make_black_zero(Array& image, int bits) {
  with_sample_type(image.type(), [&]<class T>(T) {
    T white = 1;
    if constexpr (std::is_integral_v<T>) white = static_cast<T>(~uint64_t{0} >> (64 - bits));
    const std::span<T> values = writable_samples<T>(image);
    for (size_t at = 0; at < values.size(); at += image.shape()[2]) values[at] = white - values[at];
  });
}

void stretch_to_8_bits(Array& image, int bits) {
  uint8_t levels[128];
  for (int level = 0; level < 1 << bits; ++level) levels[level] = rescale(level, (1 << bits) - 1, 255);
  for (uint8_t& sample : writable_samples<uint8_t>(image)) sample = levels[sample];
}

// Subsampled YCbCr, Lab and the like, which libtiff turns into RGB. Asking for the file's orientation flips
// nothing.
ArrayPtr read_through_rgba(TiffFile& file, const Layout& layout, int orientation) {
  const ArrayPtr packed = make_image(Type::U32, layout.rows, layout.columns, 1);
  const std::span<uint32_t> pixels = writable_samples<uint32_t>(*packed);
  file.check([&] {
    return TIFFReadRGBAImageOriented(file.get(), layout.columns, layout.rows, pixels.data(), orientation, 1);
  });
  ArrayPtr image = make_image(Type::U8, layout.rows, layout.columns, 3);
  std::byte* target = image->write();
  for (size_t at = 0; at < pixels.size(); ++at) std::memcpy(target + 3 * at, &pixels[at], 3);
  return image;
}

ArrayPtr read_pixels(TiffFile& file, int orientation) {
  const Layout layout(file);
  const int kind = layout.photometric;
  if (kind == PHOTOMETRIC_YCBCR || kind == PHOTOMETRIC_CIELAB || kind == PHOTOMETRIC_LOGL ||
      kind == PHOTOMETRIC_LOGLUV) {
    return read_through_rgba(file, layout, orientation);
  }
  ArrayPtr image = read_samples(file, layout);
  if (kind == PHOTOMETRIC_PALETTE) return apply_palette(file, layout, image);
  if (kind == PHOTOMETRIC_MINISWHITE) make_black_zero(*image, layout.bits);
  if (layout.bits < 8) stretch_to_8_bits(*image, layout.bits);
  return kind == PHOTOMETRIC_SEPARATED && layout.channels >= 4 ? cmyk_to_rgb(*image, false) : image;
}

Pages decode(std::string_view contents, bool all_pages) {
  TiffFile file(contents, "r");
  Pages pages;
  for (;;) {
    const bool thumbnail = file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE;
    if (pages.empty() || !thumbnail) {
      const int orientation = file.field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
      pages.push_back(orient(read_pixels(file, orientation), orientation));
    }
    if (!all_pages || TIFFLastDirectory(file.get())) return pages;
    if (!TIFFReadDirectory(file.get())) file.raise();
  }
}

// A damaged directory ends the search, since the first page is good without it.
bool finds_further_page(TiffFile& file) {
  while (!TIFFLastDirectory(file.get()) && TIFFReadDirectory(file.get())) {
    if (!(file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) return true;
  }
  return false;
}

bool describes_imagej_stack(std::string_view description) {
  constexpr std::string_view key = "\nimages=";
  const size_t at = description.find(key);
  int64_t images = 0;
  if (at != description.npos)
    std::from_chars(description.begin() + at + key.size(), description.end(), images);
  return images > 1;
}

ImageNotes survey(std::string_view contents) {
  TiffFile file(contents, "r");
  const std::string_view description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const bool is_imagej = description.starts_with("ImageJ=");
  const bool claims_stack = is_imagej && describes_imagej_stack(description);
  const bool is_deep = file.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1;
  const int photometric = Layout(file).photometric;
  const bool has_more_pages = finds_further_page(file);
  return {.has_more_pages = has_more_pages,
          .has_unlisted_pages = is_deep || (claims_stack && !has_more_pages),
          .has_imagej_colours = is_imagej && photometric == PHOTOMETRIC_PALETTE,
          .has_imagej_inversion = is_imagej && photometric == PHOTOMETRIC_MINISWHITE};
}

void write_page(TiffFile& file, Array& image) {
  TIFF* tiff = file.get();
  const Shape& shape = image.shape();
  const int channels = static_cast<int>(shape[2]);
  if (channels > 65535) fail("the image has {} channels: the limit for a TIFF is 65535", channels);
  const bool rgb = channels == 3 || channels == 4;
  const std::vector<uint16_t> extras(channels - (rgb ? 3 : 1),
                                     channels <= 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(shape[0]));
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(shape[1]));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * byte_size(image.type()));
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format(image.type()));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
  if (!extras.empty())
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
  const size_t stride = image.bytes() / shape[0];
  for (int64_t y = 0; y < shape[0]; ++y) {
    // With no compression, and in the host's byte order, libtiff leaves the row as it is.
    file.check([&] {
      return TIFFWriteScanline(tiff, const_cast<std::byte*>(image.read()) + y * stride, y, 0) == 1;
    });
  }
  file.check([&] { return TIFFWriteDirectory(tiff); });
}

std::string encode(const Pages& pages) {
  size_t bytes = 0;
  for (const ArrayPtr& page : pages) bytes += page->bytes();
  TiffFile file({}, bytes < size_t{3} << 30 ? "w" : "w8");  // Offsets past 4 GiB take a BigTIFF.
  for (const ArrayPtr& page : pages) write_page(file, *page);
  return file.finish_writing();
}

}  // namespace

const Codec qc_tiff_codec{decode, encode, survey};

}  // namespace qc
