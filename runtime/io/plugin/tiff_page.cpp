#include "runtime/io/plugin/tiff_page.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr double max_page_bytes = 0x1p44;
constexpr int64_t max_block_bytes_of_any_origin = int64_t{1} << 30;

// The least that holds the samples.
Type element_type(int bits, int format) {
  if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_INT) {
    const bool is_signed = format == SAMPLEFORMAT_INT;
    if (bits > 0 && bits <= 8) return is_signed ? Type::I8 : Type::U8;
    if (bits > 8 && bits <= 16) return is_signed ? Type::I16 : Type::U16;
    if ((bits > 16 && bits <= 24) || bits == 32) return is_signed ? Type::I32 : Type::U32;
    if (bits == 64) return is_signed ? Type::I64 : Type::U64;
  }
  if (format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 24 || bits == 32)) return Type::F32;
  if (format == SAMPLEFORMAT_IEEEFP && bits == 64) return Type::F64;
  if (format == SAMPLEFORMAT_COMPLEXINT && (bits == 32 || bits == 64))
    return bits == 32 ? Type::C32 : Type::C64;
  if (format == SAMPLEFORMAT_COMPLEXIEEEFP && (bits == 64 || bits == 128))
    return bits == 64 ? Type::C32 : Type::C64;
  fail("TIFF samples of {} bits in sample format {} are not supported", bits, format);
}

// Whole bytes come from libtiff in the host's order, and other sizes high bit first.
template <class T>
void unpack(const uint8_t* source, int bits, int format, int64_t count, T* target) {
  for (int64_t i = 0; i < count; ++i) {
    uint32_t word = 0;
    if (bits % 8 != 0) {
      word = packed_sample(source, i, bits);
    } else {
      for (int byte = bits / 8 - 1; byte >= 0; --byte) word = word << 8 | source[i * (bits / 8) + byte];
    }
    if (format == SAMPLEFORMAT_UINT) {
      target[i] = static_cast<T>(word);
    } else if (format == SAMPLEFORMAT_IEEEFP) {
      target[i] = static_cast<T>(widen_float(word, bits));
    } else {
      target[i] = static_cast<T>(static_cast<int32_t>(word << (32 - bits)) >> (32 - bits));
    }
  }
}

// The most that `bytes` of compressed data can stand for. Image codecs have no such bound.
double greatest_expansion(int compression, uint64_t bytes) {
  switch (compression) {
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return 0x1p12 * static_cast<double>(bytes);
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return 0x1p16 * static_cast<double>(bytes);
    default: return max_block_bytes_of_any_origin;
  }
}

// Some writers give tiles the tags of strips.
std::vector<uint64_t> either(const TiffDirectory& directory, uint32_t tile_tag, uint32_t strip_tag) {
  return directory.numbers(directory.count(tile_tag) ? tile_tag : strip_tag);
}

// 1 if the tag does not say.
double pixel_size(const TiffDirectory& directory, uint32_t resolution_tag) {
  const std::vector<uint64_t> fraction = directory.numbers(resolution_tag);
  if (fraction.size() != 2 || fraction[0] == 0 || fraction[1] == 0) return 1;
  return static_cast<double>(fraction[1]) / static_cast<double>(fraction[0]);
}

// Dots per inch are nearly always a default for printing. The units below the centimetre are DNG's.
const char* measured_unit(const TiffDirectory& directory) {
  const uint64_t unit = directory.number(TIFFTAG_RESOLUTIONUNIT);
  return unit == RESUNIT_CENTIMETER ? "cm" : unit == 4 ? "mm" : unit == 5 ? "um" : "";
}

}  // namespace

TiffPage::TiffPage(const TiffFile& file, uint64_t offset)
    : directory(file, offset),
      libtiff(directory),
      compression(libtiff.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)),
      photometric(libtiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      depth(libtiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH)),
      rows(libtiff.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
      columns(libtiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
      samples(libtiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      planes(libtiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1),
      is_tiled_(TIFFIsTiled(libtiff.get())),
      block_depth_(is_tiled_ ? libtiff.field<uint32_t>(TIFFTAG_TILEDEPTH) : 1),
      block_rows_(is_tiled_ ? libtiff.field<uint32_t>(TIFFTAG_TILELENGTH)
                            : std::min<int64_t>(rows, libtiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP))),
      block_columns_(is_tiled_ ? libtiff.field<uint32_t>(TIFFTAG_TILEWIDTH) : columns) {
  choose_decoding();
  bits = libtiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  format = libtiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
  type = element_type(bits, format);
  for (const Shape& size :
       {Shape{depth, rows, columns, samples}, Shape{block_depth_, block_rows_, block_columns_, samples}}) {
    double bytes = byte_size(type);
    for (const int64_t extent : size.extents) bytes *= static_cast<double>(extent);
    if (bytes == 0 || bytes > max_page_bytes)
      fail("the TIFF is damaged: it claims a page or tile of size {}", size.text());
  }
  block_stride_ = divide_up(block_columns_ * samples_in_plane() * bits, 8);
}

// What a compression makes of colours is not what was measured, so its decoder is asked to undo that.
void TiffPage::choose_decoding() {
  if (!TIFFIsCODECConfigured(compression)) {
    throw Error({}, fmt::format("TIFF compression {} is not supported", compression),
                "save the file with LZW, Deflate, Zstandard or no compression");
  }
  if (compression == COMPRESSION_PACKBITS && directory.number(TIFFTAG_PREDICTOR) > PREDICTOR_NONE)
    fail("a predictor with PackBits compression is not supported");
  if (compression == COMPRESSION_JPEG && photometric == PHOTOMETRIC_YCBCR && samples_in_plane() == 3) {
    TIFFSetField(libtiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    photometric = PHOTOMETRIC_RGB;
  }
  if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
    TIFFSetField(libtiff.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
}

TiffStack TiffPage::alone() const {
  TiffStack page{.axes = squeezed(
                     {{'S', planes}, {'Z', depth}, {'Y', rows}, {'X', columns}, {'S', samples_in_plane()}})};
  if (const char* unit = measured_unit(directory); *unit) {
    const double y = pixel_size(directory, TIFFTAG_YRESOLUTION);
    const double x = pixel_size(directory, TIFFTAG_XRESOLUTION);
    if (x != 1 || y != 1) page.set_lengths({}, {y, unit}, {x, unit});
  }
  return page;
}

std::optional<TiffStack> TiffPage::described_stack() const {
  const TiffStack page = alone();
  if (directory.count(lsm_info_tag)) return lsm_stack(directory.bytes(lsm_info_tag), page);
  if (const uint64_t count = directory.count(stk_planes_tag)) {
    const std::vector<uint64_t> distance = directory.numbers(stk_planes_tag);
    return stk_stack(count, !distance.empty() && distance[0] != 0, page);
  }
  for (const std::string& text : directory.descriptions()) {
    if (is_imagej_description(text)) {
      return imagej_stack(
          text, page,
          {pixel_size(directory, TIFFTAG_YRESOLUTION), pixel_size(directory, TIFFTAG_XRESOLUTION),
           page.unit.empty() ? "" : measured_unit(directory), bits});
    }
    if (std::optional<TiffStack> stack = shaped_stack(text, page)) return stack;
  }
  return std::nullopt;
}

bool TiffPage::omits_blocks() const {
  return std::ranges::count(either(directory, TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS), 0) > 0;
}

int64_t TiffPage::decoded_bytes(const Block& block) const {
  return block_stride_ * (is_tiled_ ? block_depth_ * block_rows_ : std::min(block_rows_, rows - block.top));
}

void TiffPage::locate_blocks() {
  const std::vector<uint64_t> offsets = either(directory, TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS);
  const std::vector<uint64_t> sizes = either(directory, TIFFTAG_TILEBYTECOUNTS, TIFFTAG_STRIPBYTECOUNTS);
  const Shape grid{planes, divide_up(depth, block_depth_), divide_up(rows, block_rows_),
                   divide_up(columns, block_columns_)};
  if (std::cmp_less(offsets.size(), grid.count())) {
    fail("the TIFF is damaged: a page of {} by {} pixels takes {} {}, but it lists {}", rows, columns,
         grid.count(), is_tiled_ ? "tiles" : "strips", offsets.size());
  }
  // Old writers give no sizes, and Zeiss gives those before compression. Decoders stop when they have enough.
  const bool has_sizes = !directory.file.is_lsm && std::cmp_greater_equal(sizes.size(), grid.count()) &&
                         std::ranges::max(sizes) > 0;
  const uint64_t end = directory.file.input.size();
  std::array<int64_t, max_rank> at{};
  do {
    const size_t index = blocks_.size();
    Block block{at[0], at[1] * block_depth_, at[2] * block_rows_, at[3] * block_columns_, offsets[index], 0};
    const uint64_t ample =
        grid.count() == 1 && !directory.file.is_lsm ? end : 2 * decoded_bytes(block) + 1024;
    block.bytes = has_sizes ? sizes[index] : std::min(ample, end - std::min(end, block.offset));
    if (has_sizes && block.bytes == 0) block.offset = 0;
    blocks_.push_back(block);
  } while (grid.advance(at, grid.rank));
}

void TiffPage::check_block(size_t index) const {
  const Block& block = blocks_[index];
  const uint64_t needed = decoded_bytes(block);
  bool suffices = needed <= max_block_bytes_of_any_origin;
  if (block.offset != 0 && compression != COMPRESSION_NONE) {
    directory.file.input.require(block.offset, std::max<uint64_t>(block.bytes, 1));
    suffices = static_cast<double>(needed) <= greatest_expansion(compression, block.bytes);
  } else if (block.offset != 0) {
    directory.file.input.require(block.offset, needed);
    // Some writers state too small a size. It is believed if something else starts before the samples end.
    const auto is_inside = [&](uint64_t offset) {
      return offset > block.offset && offset < block.offset + needed;
    };
    suffices = block.bytes >= needed || !(is_inside(directory.offset) || is_inside(directory.next) ||
                                          is_inside(blocks_[(index + 1) % blocks_.size()].offset));
  }
  if (!suffices) {
    fail("the TIFF is damaged: a {} of {} bytes cannot hold {} bytes of samples",
         is_tiled_ ? "tile" : "strip", block.bytes, needed);
  }
}

void TiffPage::check_data() {
  if (!blocks_.empty()) return;
  if (directory.file.is_lsm && directory.file.input.size() > UINT32_MAX)
    throw Error({}, "an LSM file above 4 GiB is not supported", "export it as an OME-TIFF");
  if (photometric == PHOTOMETRIC_YCBCR && samples > 1) {
    uint16_t across = 1;
    uint16_t down = 1;
    TIFFGetFieldDefaulted(libtiff.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    if (across * down != 1)
      throw Error({}, "its YCbCr colours have fewer samples than pixels", "`imread` converts them to RGB");
  }
  locate_blocks();
  for (size_t index = 0; index < blocks_.size(); ++index) check_block(index);
}

int64_t TiffPage::room_for_run() {
  if (compression != COMPRESSION_NONE || is_tiled_) return 0;
  check_data();
  const uint64_t start = blocks_.front().offset;
  uint64_t page_bytes = 0;
  for (const Block& block : blocks_) {
    if (block.offset == 0 || block.offset != start + page_bytes) return 0;
    page_bytes += decoded_bytes(block);
  }
  uint64_t end = directory.file.input.size();
  for (const uint64_t offset : {directory.offset, directory.next})
    end = offset > start ? std::min(end, offset) : end;
  const int64_t room = (end - start) / page_bytes;
  // A lone page that ends its file may be a run that was cut short.
  return room > 1 || end == directory.file.input.size() ? room : 0;
}

std::optional<uint64_t> TiffPage::shift_to(const TiffDirectory& other) const {
  if (compression != COMPRESSION_NONE || is_tiled_ || &other.file != &directory.file) return std::nullopt;
  for (const uint32_t tag : {TIFFTAG_COMPRESSION, TIFFTAG_FILLORDER, TIFFTAG_TILEWIDTH, TIFFTAG_ROWSPERSTRIP,
                             TIFFTAG_STRIPBYTECOUNTS}) {
    if (other.bytes(tag) != directory.bytes(tag)) return std::nullopt;
  }
  const std::vector<uint64_t> offsets = other.numbers(TIFFTAG_STRIPOFFSETS);
  if (offsets.empty()) return std::nullopt;
  const uint64_t shift = offsets.front() - blocks_.front().offset;
  const auto is_shifted = [&](const Block& block, uint64_t offset) {
    return block.offset != 0 && offset != 0 && offset == block.offset + shift;
  };
  return std::equal(blocks_.begin(), blocks_.end(), offsets.begin(), offsets.end(), is_shifted)
             ? std::optional(shift)
             : std::nullopt;
}

uint8_t* TiffPage::Buffer::with_room(size_t bytes) {
  if (bytes > size_) data_ = std::make_unique_for_overwrite<uint8_t[]>(size_ = bytes);
  return data_.get();
}

uint8_t* TiffPage::decode(size_t index, uint64_t offset, size_t bytes, size_t decoded_bytes) {
  TIFF* tiff = libtiff.get();
  uint8_t* source = encoded_.with_room(bytes);
  directory.file.input.read(offset, source, bytes);
  if (compression == COMPRESSION_NONE && !TIFFIsByteSwapped(tiff) &&
      libtiff.field<uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB) {
    return source;
  }
  // libtiff counts the strips of one slice only.
  const Block& block = blocks_[index];
  const uint32_t number = is_tiled_ ? index : TIFFComputeStrip(tiff, block.top, block.plane);
  uint8_t* target = decoded_.with_room(decoded_bytes);
  libtiff.check([&] {
    if (compression != COMPRESSION_OJPEG)
      return TIFFReadFromUserBuffer(tiff, number, source, bytes, target, decoded_bytes) == 1;
    return (is_tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, target, decoded_bytes) > 0;
  });
  return target;
}

// `source` has rows of a block, or is null for zeros. `width` of a row's samples lie inside the page.
void TiffPage::put_rows(const Put& put, int64_t first, const uint8_t* source, int64_t row_count,
                        int64_t width) {
  const int64_t row_bytes = width * byte_size(type);
  int64_t stride = block_stride_;
  if (!source || bits != 8 * byte_size(type)) {
    uint8_t* target = unpacked_.with_room(row_count * row_bytes);
    const int parts = is_complex(type) ? 2 : 1;
    with_sample_type(type, [&]<class T>(T) {
      for (int64_t y = 0; source && y < row_count; ++y)
        unpack(source + y * stride, bits / parts, format, width * parts,
               reinterpret_cast<T*>(target + y * row_bytes));
    });
    if (!source) std::memset(target, 0, row_count * row_bytes);
    source = target;
    stride = row_bytes;
  }
  const int64_t page_width = columns * samples_in_plane();
  if (width == page_width && stride == row_bytes) return put(first, source, row_count * width);
  for (int64_t y = 0; y < row_count; ++y) put(first + y * page_width, source + y * stride, width);
}

// A block goes to `put` in bands of rows that fit the cache. Only a compressed one is in memory as a whole.
void TiffPage::read(const Put& put, const Part& part) {
  check_data();
  const int64_t slices = std::min(depth, part.slices);
  const int64_t band = std::max<int64_t>(1, threshold::tiff_band_bytes() / block_stride_);
  for (size_t index = part.share; index < blocks_.size(); index += part.shares) {
    const Block& block = blocks_[index];
    if (block.slice >= slices) continue;
    const bool is_plain = block.offset != 0 && compression == COMPRESSION_NONE;
    const uint8_t* whole = block.offset == 0 || is_plain
                               ? nullptr
                               : decode(index, block.offset, block.bytes, decoded_bytes(block));
    const int64_t height = std::min(block_rows_, rows - block.top);
    const int64_t width = std::min(block_columns_, columns - block.left) * samples_in_plane();
    for (int64_t z = 0; z < std::min(block_depth_, slices - block.slice); ++z) {
      for (int64_t y = 0; y < height; y += band) {
        const int64_t row_count = std::min(band, height - y);
        const int64_t skipped = (z * block_rows_ + y) * block_stride_;
        const int64_t bytes = row_count * block_stride_;
        const uint8_t* source = is_plain ? decode(index, block.offset + part.shift + skipped, bytes, bytes)
                                : whole  ? whole + skipped
                                         : nullptr;
        const int64_t row = (block.plane * depth + block.slice + z) * rows + block.top + y;
        put_rows(put, (row * columns + block.left) * samples_in_plane(), source, row_count, width);
      }
    }
  }
}

}  // namespace qc
