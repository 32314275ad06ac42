// The pixel data of a DICOM file, frame by frame. GDCM would hold them all at once.
#include <algorithm>
#include <cmath>

#include "compiler/support/rounding.h"
#include "runtime/io/plugin/dicom_file.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr uint32_t item_tag = 0xE000'FFFE;  // As four little-endian bytes.
constexpr uint32_t end_of_items_tag = 0xE0DD'FFFE;
constexpr uint32_t undefined_length = 0xFFFF'FFFF;
constexpr int best_rle_ratio = 64;

bool has_halved_chroma(const DicomFile& file) {
  return file.storage.photometric == "YBR_FULL_422" && file.plane.colours == 3 && !file.storage.is_compressed;
}

uint64_t frame_bits(const DicomFile& file) {
  return file.plane.count() * file.storage.bits_allocated * (has_halved_chroma(file) ? 2 : 3) / 3;
}

uint32_t number_at(const InputFile& input, uint64_t offset) {
  return ByteReader(input.read(offset, 4)).number(4);
}

struct Range {
  uint64_t offset;
  uint64_t size;
};

// The fragments of each compressed frame. An item with a table of offsets, which may be empty, comes first.
std::vector<std::vector<Range>> find_fragments(const InputFile& input, uint64_t offset, size_t frame_count) {
  std::vector<Range> items;
  for (uint32_t tag = 0; (tag = number_at(input, offset)) != end_of_items_tag;
       offset += 8 + items.back().size) {
    if (tag != item_tag) fail("the compressed pixel data are damaged");
    items.push_back({offset + 8, number_at(input, offset + 4)});
  }
  std::vector<std::vector<Range>> frames;
  for (size_t i = 1; i < items.size(); ++i) {
    const std::string start = input.read(items[i].offset, 3);
    const bool starts_image = start == "\xFF\xD8\xFF" || start == "\xFF\x4F\xFF";
    if (i == 1 || items.size() - 1 == frame_count || (frame_count > 1 && starts_image)) frames.emplace_back();
    frames.back().push_back(items[i]);
  }
  if (frames.size() != frame_count)
    fail("the header says {} frames, but there are {}", frame_count, frames.size());
  return frames;
}

// Each byte of a pixel, from the most significant of its first sample on, has a segment of runs. GDCM mixes
// them up in colours of more than 8 bits.
std::string expand_runs(const DicomPlane& plane, std::string_view packed) {
  const size_t size = byte_size(plane.type);
  const size_t segments = plane.colours * size;
  ByteReader table(packed);
  if (table.number(4) != segments || plane.count() * size > best_rle_ratio * packed.size())
    fail("a compressed frame does not have the size that the header says");
  std::string frame(plane.count() * size, 0);
  for (size_t segment = 0; segment < segments; ++segment) {
    ByteReader runs(packed);
    runs.take(table.number(4));
    for (size_t at = segment ^ (size - 1); at < frame.size();) {
      const int code = static_cast<int>(runs.number(1));
      if (code == 128) continue;
      const bool repeats = code > 128;
      const std::string_view bytes = runs.take(repeats ? 1 : code + 1);
      for (int i = 0; i < (repeats ? 257 - code : code + 1) && at < frame.size(); ++i, at += segments)
        frame[at] = bytes[repeats ? 0 : i];
    }
  }
  return frame;
}

// Drops the bits around the stored ones, which may hold an overlay, and extends the sign.
void keep_stored_bits(const DicomFile& file, std::string& frame) {
  const DicomStorage& storage = file.storage;
  if (storage.bits_stored == storage.bits_allocated) return;
  const int above =
      storage.bits_allocated - (storage.is_compressed ? storage.bits_stored : storage.high_bit + 1);
  const int unused = storage.bits_allocated - storage.bits_stored;
  with_sample_type(file.plane.type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      for (T& value : std::span(reinterpret_cast<T*>(frame.data()), file.plane.count()))
        value = static_cast<T>(value << above) >> unused;
    }
  });
}

// Two pixels are stored as Y, Y, Cb and Cr.
std::string with_full_chroma(std::string_view halved) {
  std::string full;
  for (; halved.size() >= 4; halved.remove_prefix(4))
    full += {halved[0], halved[2], halved[3], halved[1], halved[2], halved[3]};
  return full;
}

void ybr_to_rgb(const DicomPlane& plane, std::string& frame) {
  const int64_t pixels = plane.rows * plane.columns;
  const int64_t step = plane.is_planar ? pixels : 1;
  const auto rounded = [](double value) { return static_cast<uint8_t>(std::clamp(value + 0.5, 0.0, 255.0)); };
  for (int64_t i = 0; i < pixels; ++i) {
    auto* pixel = reinterpret_cast<uint8_t*>(frame.data()) + (plane.is_planar ? i : 3 * i);
    const double luma = pixel[0];
    const double blue = 1.772 * (pixel[step] - 128);
    const double red = 1.402 * (pixel[2 * step] - 128);
    pixel[0] = rounded(luma + red);
    pixel[step] = rounded(luma - (0.114 * blue + 0.299 * red) / 0.587);
    pixel[2 * step] = rounded(luma + blue);
  }
}

// Gives frames by their number.
using FrameSource = std::function<std::string(int64_t)>;

FrameSource compressed_frames(const DicomFile& file, const InputFile& input, const DecodeFrame& decode) {
  return [&, frames = find_fragments(input, file.storage.offset, file.frames.size())](int64_t frame) {
    std::string packed;
    for (const Range& range : frames[frame]) packed += input.read(range.offset, range.size);
    return file.storage.is_run_length ? expand_runs(file.plane, packed) : decode(packed);
  };
}

FrameSource plain_frames(const DicomFile& file, const InputFile& input) {
  return [&](int64_t frame) {
    const uint64_t first_bit = frame * frame_bits(file);
    const uint64_t word = file.storage.swapped_bytes;
    const uint64_t first = first_bit / 8 / word * word;
    const uint64_t end = round_up((first_bit + frame_bits(file) + 7) / 8, word);
    std::string stored = input.read(file.storage.offset + first, end - first);
    swap_bytes(stored, file.storage.swapped_bytes);
    stored.erase(0, first_bit / 8 - first);
    if (has_halved_chroma(file)) return with_full_chroma(stored);
    if (file.storage.bits_allocated > 1) return stored;
    std::string bits(file.plane.count(), 0);
    for (uint64_t at = first_bit % 8; char& bit : bits)
      bit = static_cast<char>(stored[at / 8] >> at % 8 & 1), ++at;
    return bits;
  };
}

void check_form(const DicomFile& file) {
  const DicomPlane& plane = file.plane;
  const DicomStorage& storage = file.storage;
  const int bits = storage.bits_allocated;
  if (plane.count() == 0 || plane.colours > 4)
    fail("the size [{},{},{}] is not that of an image", plane.rows, plane.columns, plane.colours);
  const bool is_odd_chroma = has_halved_chroma(file) && plane.columns % 2 != 0;
  if (storage.photometric.starts_with("YBR_PARTIAL") ||
      (storage.photometric.starts_with("YBR_FULL") && (bits != 8 || is_odd_chroma)))
    fail("its colours, {} of {} bits in {} columns, are not supported", storage.photometric, bits,
         plane.columns);
}

}  // namespace

void check_dicom_pixels(const DicomFile& file, const InputFile& input, double count) {
  check_form(file);
  const uint64_t offset = file.storage.offset;
  const uint32_t length = ByteReader(input.read(offset - 4, 4),
                                     file.storage.is_big_endian ? std::endian::big : std::endian::little)
                              .number(4);
  if (count > static_cast<double>(input.size())) fail("the file is too short for {} frames", count);
  if (file.storage.is_compressed != (length == undefined_length))
    fail("its pixel data are not in its transfer syntax, {}", file.storage.transfer_syntax);
  if (length == undefined_length) {
    find_fragments(input, offset, static_cast<size_t>(count));
    return;
  }
  const uint64_t size = std::min<uint64_t>(length, input.size() - offset);
  const double needed = std::ceil(count * static_cast<double>(frame_bits(file)) / 8);
  if (needed > static_cast<double>(size))
    fail("the file is truncated: its frames need {:.0f} bytes, but it has {} for them", needed, size);
}

void read_dicom_pixels(const DicomFile& file, const InputFile& input, const DecodeFrame& decode,
                       const TakeFrame& take) {
  const FrameSource source =
      file.storage.is_compressed ? compressed_frames(file, input, decode) : plain_frames(file, input);
  for (int64_t i = 0; i < std::ssize(file.frames); ++i) {
    std::string frame = source(i);
    keep_stored_bits(file, frame);
    if (file.storage.photometric.starts_with("YBR_FULL") && file.plane.colours == 3)
      ybr_to_rgb(file.plane, frame);
    take(i, frame.data());
  }
}

}  // namespace qc
