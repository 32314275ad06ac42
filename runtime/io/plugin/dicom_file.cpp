#include "runtime/io/plugin/dicom_file.h"

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmRLECodec.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/io/samples.h"

namespace qc {
namespace {

using gdcm::DataSet;
using gdcm::TransferSyntax;

enum Tag : uint32_t {
  MediaSopClass = 0x0002'0002,
  TransferSyntaxUid = 0x0002'0010,
  SopClass = 0x0008'0016,
  SeriesDescription = 0x0008'103E,
  SpacingBetweenSlices = 0x0018'0088,
  FrameTime = 0x0018'1063,
  ImagerPixelSpacing = 0x0018'1164,
  SeriesUid = 0x0020'000E,
  SeriesNumber = 0x0020'0011,
  InstanceNumber = 0x0020'0013,
  ImagePosition = 0x0020'0032,
  ImageOrientation = 0x0020'0037,
  PlanePositionGroup = 0x0020'9113,
  PlaneOrientationGroup = 0x0020'9116,
  SamplesPerPixel = 0x0028'0002,
  Photometric = 0x0028'0004,
  PlanarConfiguration = 0x0028'0006,
  NumberOfFrames = 0x0028'0008,
  Rows = 0x0028'0010,
  Columns = 0x0028'0011,
  PixelSpacing = 0x0028'0030,
  BitsAllocated = 0x0028'0100,
  BitsStored = 0x0028'0101,
  HighBit = 0x0028'0102,
  PixelRepresentation = 0x0028'0103,
  RescaleIntercept = 0x0028'1052,
  RescaleSlope = 0x0028'1053,
  PixelMeasuresGroup = 0x0028'9110,
  ValueTransformationGroup = 0x0028'9145,
  GridFrameOffsets = 0x3004'000C,
  SharedGroups = 0x5200'9229,
  PerFrameGroups = 0x5200'9230,
  FloatPixelData = 0x7FE0'0008,
  DoublePixelData = 0x7FE0'0009,
  PixelData = 0x7FE0'0010,
};

constexpr uint32_t item_tag = 0xE000'FFFE;  // As four little-endian bytes.
constexpr uint32_t end_of_items_tag = 0xE0DD'FFFE;
constexpr uint32_t undefined_length = 0xFFFF'FFFF;
constexpr int best_rle_ratio = 64;

// GDCM fills as much memory as a length in the file claims, before it looks whether the bytes are there.
class MemoryCap {
 public:
  explicit MemoryCap(uint64_t file_bytes) {
    uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &old_);
    const uint64_t bytes = pages * getpagesize() + (uint64_t{256} << 20) + 32 * file_bytes;
    const rlimit capped{std::min<rlim_t>(old_.rlim_cur, bytes), old_.rlim_max};
    setrlimit(RLIMIT_AS, &capped);
  }
  MemoryCap(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_AS, &old_); }

 private:
  rlimit old_{};
};

void parse(gdcm::Reader& reader, const InputFile& file, bool with_pixels) {
  const MemoryCap cap(file.size());
  reader.SetFileName(file.path().c_str());
  const gdcm::Tag pixels(PixelData);
  if (!(with_pixels ? reader.Read() : reader.ReadUpToTag(pixels, {pixels})))
    fail("the file is damaged or truncated");
}

bool has(const DataSet& set, Tag tag) { return set.FindDataElement(gdcm::Tag(tag)); }

std::string_view bytes_of(const gdcm::DataElement& element) {
  const gdcm::ByteValue* value = element.GetByteValue();
  return value && value->GetPointer() ? std::string_view(value->GetPointer(), value->GetLength()) : "";
}

std::string_view bytes_of(const DataSet& set, Tag tag) {
  return bytes_of(set.GetDataElement(gdcm::Tag(tag)));
}

// Without padding, and fit for a message.
std::string text_of(const DataSet& set, Tag tag) {
  std::string text(bytes_of(set, tag));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

int word_of(const DataSet& set, Tag tag, int otherwise) {
  const std::string_view bytes = bytes_of(set, tag);
  return bytes.size() < 2 ? otherwise : static_cast<int>(ByteReader(bytes).number(2));
}

std::vector<double> numbers_of(const DataSet& set, Tag tag) {
  std::string text = text_of(set, tag);
  std::ranges::replace(text, ',', '.');  // Some programs follow the locale.
  std::vector<double> numbers;
  for (size_t at = 0; (at = text.find_first_not_of(" \\+", at)) != text.npos;) {
    const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc() || !std::isfinite(numbers.back()))
      fail("attribute ({:04X},{:04X}) should be a number, but is \"{:.40}\"", tag >> 16, tag & 0xFFFF, text);
    at = end - text.data();
  }
  return numbers;
}

std::optional<double> number_of(const DataSet& set, Tag tag) {
  const std::vector<double> numbers = numbers_of(set, tag);
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

void for_each_item(const DataSet& set, Tag tag, const std::function<void(const DataSet&)>& visit) {
  if (!has(set, tag)) return;
  const gdcm::SmartPointer<gdcm::SequenceOfItems> items = set.GetDataElement(gdcm::Tag(tag)).GetValueAsSQ();
  for (size_t i = 1; items && i <= items->GetNumberOfItems(); ++i)
    visit(items->GetItem(i).GetNestedDataSet());
}

// Overrules what `frame` has by what `set` says, itself or in the functional groups of an enhanced file.
void describe_frame(const DataSet& set, DicomFrame& frame) {
  if (const auto p = numbers_of(set, ImagePosition); p.size() == 3) frame.position = {p[0], p[1], p[2]};
  if (const auto d = numbers_of(set, ImageOrientation); d.size() == 6)
    frame.directions = {Vector3{d[0], d[1], d[2]}, Vector3{d[3], d[4], d[5]}};
  for (const Tag tag : {ImagerPixelSpacing, PixelSpacing}) {
    if (const auto s = numbers_of(set, tag); s.size() == 2)
      frame.row_spacing = s[0], frame.column_spacing = s[1];
  }
  frame.slice_spacing = number_of(set, SpacingBetweenSlices).value_or(frame.slice_spacing);
  frame.scale = {number_of(set, RescaleSlope).value_or(frame.scale.slope),
                 number_of(set, RescaleIntercept).value_or(frame.scale.intercept)};
  for (const Tag group :
       {PlanePositionGroup, PlaneOrientationGroup, PixelMeasuresGroup, ValueTransformationGroup})
    for_each_item(set, group, [&](const DataSet& item) { describe_frame(item, frame); });
}

std::vector<DicomFrame> frames_of(const DataSet& set, size_t count) {
  DicomFrame shared;
  describe_frame(set, shared);
  for_each_item(set, SharedGroups, [&](const DataSet& groups) { describe_frame(groups, shared); });
  const std::vector<double> offsets = numbers_of(set, GridFrameOffsets);
  if (offsets.size() > 1)
    shared.slice_spacing = (offsets.back() - offsets[0]) / static_cast<double>(offsets.size() - 1);
  if (count > 1) shared.position.reset();  // It is the first frame's.
  std::vector<DicomFrame> frames(count, shared);
  size_t next = 0;
  for_each_item(set, PerFrameGroups, [&](const DataSet& groups) {
    if (next < count) describe_frame(groups, frames[next++]);
  });
  return frames;
}

Type type_of(const DataSet& set, int bits) {
  if (has(set, FloatPixelData) && bits == 32) return Type::F32;
  if (has(set, DoublePixelData) && bits == 64) return Type::F64;
  const bool is_signed = word_of(set, PixelRepresentation, 0) == 1;
  switch (bits) {
    case 1: return Type::U8;
    case 8: return is_signed ? Type::I8 : Type::U8;
    case 16: return is_signed ? Type::I16 : Type::U16;
    case 32: return is_signed ? Type::I32 : Type::U32;
    case 64: return is_signed ? Type::I64 : Type::U64;
    default: fail("samples that take {} bits are not supported", bits);
  }
}

TransferSyntax syntax_of(const DicomFile& file) {
  return TransferSyntax::GetTSType(file.storage.transfer_syntax.c_str());
}

bool has_halved_chroma(const DicomFile& file) {
  return file.storage.photometric == "YBR_FULL_422" && file.plane.colours == 3 &&
         !syntax_of(file).IsEncapsulated();
}

uint64_t frame_bits(const DicomFile& file) {
  return file.plane.count() * file.storage.bits_allocated * (has_halved_chroma(file) ? 2 : 3) / 3;
}

uint32_t number_at(const InputFile& input, uint64_t offset) {
  return ByteReader(input.read(offset, 4)).number(4);
}

// Where the value of the pixel data starts, if the reader has stopped there.
std::optional<uint64_t> pixel_offset(const gdcm::Reader& reader, const InputFile& input) {
  const uint64_t offset = reader.GetStreamCurrentPosition();
  if (offset < 12 || offset > input.size()) return std::nullopt;
  const std::string before = input.read(offset - 12, 8);
  for (const std::string_view tag :
       {std::string_view("\xE0\x7F\x10\0", 4), std::string_view("\x7F\xE0\0\x10", 4)}) {
    if (before.starts_with(tag) || before.ends_with(tag)) return offset;
  }
  return std::nullopt;
}

const gdcm::DataElement& pixel_element(const DataSet& set) {
  return set.GetDataElement(gdcm::Tag(has(set, FloatPixelData)    ? FloatPixelData
                                      : has(set, DoublePixelData) ? DoublePixelData
                                                                  : PixelData));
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

std::unique_ptr<gdcm::ImageCodec> codec_for(const DicomFile& file) {
  std::unique_ptr<gdcm::ImageCodec> codecs[] = {
      std::make_unique<gdcm::RLECodec>(), std::make_unique<gdcm::JPEGCodec>(),
      std::make_unique<gdcm::JPEGLSCodec>(), std::make_unique<gdcm::JPEG2000Codec>()};
  for (auto& codec : codecs) {
    if (codec->CanDecode(syntax_of(file))) return std::move(codec);
  }
  fail("its transfer syntax {} is not supported", file.storage.transfer_syntax);
}

std::string decompress(const DicomFile& file, std::string packed) {
  const DicomPlane& plane = file.plane;
  const size_t bytes = plane.count() * byte_size(plane.type);
  const std::unique_ptr<gdcm::ImageCodec> codec = codec_for(file);
  const int bits = file.storage.bits_allocated;
  codec->SetPixelFormat(gdcm::PixelFormat(plane.colours, bits, bits, bits - 1));
  if (auto* rle = dynamic_cast<gdcm::RLECodec*>(codec.get())) {
    if (bytes > best_rle_ratio * packed.size()) fail("a compressed frame is too short for its size");
    rle->SetBufferLength(bytes);
  } else {
    std::istringstream stream(packed);
    TransferSyntax found;
    if (!codec->GetHeaderInfo(stream, found)) fail("a compressed frame is damaged");
    const unsigned* size = codec->GetDimensions();
    if (size[0] != plane.columns || size[1] != plane.rows ||
        codec->GetPixelFormat().GetSamplesPerPixel() != plane.colours)
      fail("the header says [{},{}], but a compressed frame has the size [{},{}]", plane.rows, plane.columns,
           size[1], size[0]);
  }
  codec->SetNumberOfDimensions(2);
  codec->SetDimensions({static_cast<unsigned>(plane.columns), static_cast<unsigned>(plane.rows), 1U});
  codec->SetPlanarConfiguration(0);
  codec->SetPhotometricInterpretation(
      plane.colours == 1 ? gdcm::PhotometricInterpretation::MONOCHROME2
                         : gdcm::PhotometricInterpretation::GetPIType(file.storage.photometric.c_str()));
  gdcm::Fragment fragment;
  fragment.SetByteValue(packed.data(), static_cast<uint32_t>(packed.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement in{gdcm::Tag(PixelData)};
  in.SetValue(*fragments);
  in.SetVLToUndefined();
  gdcm::DataElement out;
  if (!codec->Decode(in, out)) fail("a compressed frame is damaged");
  const std::string_view decoded = bytes_of(out);
  if (decoded.size() / 2 == (bytes + 1) / 2) return std::string(decoded.substr(0, bytes));
  // A frame of 8 bits may lie in a file of 16.
  if (decoded.size() / 2 != static_cast<size_t>(plane.count() + 1) / 2)
    fail("a compressed frame does not have the {} bits that the header says", bits);
  std::string widened(bytes, 0);
  convert_samples(Type::U8, decoded.data(), plane.type, widened.data(), plane.count());
  return widened;
}

// Drops the bits around the stored ones, which may hold an overlay, and extends the sign.
void keep_stored_bits(const DicomFile& file, bool is_compressed, std::string& frame) {
  const DicomStorage& storage = file.storage;
  if (storage.bits_stored == storage.bits_allocated) return;
  const int above = storage.bits_allocated - (is_compressed ? storage.bits_stored : storage.high_bit + 1);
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

FrameSource compressed_frames(const DicomFile& file, const InputFile& input) {
  return [&, frames = find_fragments(input, file.storage.offset, file.frames.size())](int64_t frame) {
    std::string packed;
    for (const Range& range : frames[frame]) packed += input.read(range.offset, range.size);
    return decompress(file, std::move(packed));
  };
}

std::string load_pixels(const DicomFile& file, const InputFile& input) {
  gdcm::Reader reader;
  parse(reader, input, true);
  const gdcm::DataElement& element = pixel_element(reader.GetFile().GetDataSet());
  std::string pixels(bytes_of(element));
  // GDCM has swapped big-endian pixel data as words of 16 bits.
  if (syntax_of(file).GetSwapCode() == gdcm::SwapCode::BigEndian && element.GetVR() == gdcm::VR::OW &&
      file.storage.bits_allocated > 16) {
    swap_bytes(pixels, 2);
    swap_bytes(pixels, file.storage.bits_allocated / 8);
  }
  return pixels;
}

FrameSource plain_frames(const DicomFile& file, const InputFile& input) {
  return [&, loaded = file.storage.offset ? "" : load_pixels(file, input)](int64_t frame) {
    const uint64_t first_bit = frame * frame_bits(file);
    const uint64_t size = (first_bit % 8 + frame_bits(file) + 7) / 8;
    std::string stored = file.storage.offset ? input.read(file.storage.offset + first_bit / 8, size)
                                             : loaded.substr(first_bit / 8, size);
    if (has_halved_chroma(file)) return with_full_chroma(stored);
    if (file.storage.bits_allocated > 1) return stored;
    std::string bits(file.plane.count(), 0);
    for (uint64_t at = first_bit % 8; char& bit : bits)
      bit = static_cast<char>(stored[at / 8] >> at % 8 & 1), ++at;
    return bits;
  };
}

void describe_pixels(const DataSet& set, DicomFile& file) {
  DicomStorage& storage = file.storage;
  storage.photometric = text_of(set, Photometric);
  const int bits = storage.bits_allocated = word_of(set, BitsAllocated, 0);
  storage.bits_stored = word_of(set, BitsStored, bits);
  if (storage.bits_stored < 1 || storage.bits_stored > bits) storage.bits_stored = bits;
  storage.high_bit = word_of(set, HighBit, 0);
  if (storage.high_bit < storage.bits_stored || storage.high_bit >= bits)
    storage.high_bit = storage.bits_stored - 1;
  DicomPlane& plane = file.plane;
  plane = {word_of(set, Rows, 0), word_of(set, Columns, 0), word_of(set, SamplesPerPixel, 1)};
  plane.is_planar =
      plane.colours > 1 && word_of(set, PlanarConfiguration, 0) == 1 && !syntax_of(file).IsEncapsulated();
  plane.type = type_of(set, bits);
  if (plane.count() == 0 || plane.colours > 4)
    fail("the size [{},{},{}] is not that of an image", plane.rows, plane.columns, plane.colours);
  const bool is_odd_chroma = has_halved_chroma(file) && plane.columns % 2 != 0;
  if (storage.photometric.starts_with("YBR_PARTIAL") ||
      (storage.photometric.starts_with("YBR_FULL") && (bits != 8 || is_odd_chroma)))
    fail("its colours, {} of {} bits in {} columns, are not supported", storage.photometric, bits,
         plane.columns);
}

}  // namespace

DicomFile read_dicom_header(const std::filesystem::path& path) {
  const InputFile input(path);
  auto reader = std::make_unique<gdcm::Reader>();
  parse(*reader, input, false);
  const TransferSyntax syntax = reader->GetFile().GetHeader().GetDataSetTransferSyntax();
  const bool is_deflated = syntax.IsEncoded();
  const std::optional<uint64_t> offset = is_deflated ? std::nullopt : pixel_offset(*reader, input);
  const bool is_loaded = !offset || syntax.GetSwapCode() == gdcm::SwapCode::BigEndian;
  if (is_deflated || (offset && is_loaded)) parse(*(reader = std::make_unique<gdcm::Reader>()), input, true);
  const DataSet& set = reader->GetFile().GetDataSet();

  DicomFile file{.path = path,
                 .sop_class = text_of(reader->GetFile().GetHeader(), MediaSopClass),
                 .series = text_of(set, SeriesUid)};
  if (file.sop_class.empty()) file.sop_class = text_of(set, SopClass);
  if (!offset && pixel_element(set).IsEmpty()) {
    if (has(set, BitsAllocated)) fail("the file is truncated: it has no pixel data");
    return file;
  }
  file.series_title =
      fmt::format("number {} \"{}\"", text_of(set, SeriesNumber), text_of(set, SeriesDescription));
  file.instance_number = number_of(set, InstanceNumber);
  file.frame_seconds = number_of(set, FrameTime).value_or(0) / 1000;
  file.storage = {.transfer_syntax = syntax.GetString(), .offset = is_loaded ? 0 : *offset};
  describe_pixels(set, file);

  const double count = std::max(1.0, std::floor(number_of(set, NumberOfFrames).value_or(1)));
  if (count > 8.0 * static_cast<double>(is_loaded ? bytes_of(pixel_element(set)).size() : input.size()))
    fail("the file is too short for {} frames", count);
  if (syntax.IsEncapsulated()) {
    if (is_loaded || number_at(input, *offset - 4) != undefined_length)
      fail("the compressed pixel data are damaged");
    find_fragments(input, *offset, static_cast<size_t>(count));
  } else {
    const uint64_t size = is_loaded
                              ? bytes_of(pixel_element(set)).size()
                              : std::min<uint64_t>(number_at(input, *offset - 4), input.size() - *offset);
    const double needed = std::ceil(count * static_cast<double>(frame_bits(file)) / 8);
    if (!is_loaded && number_at(input, *offset - 4) == undefined_length)
      fail("its pixel data are compressed, but its header does not say how");
    if (needed > static_cast<double>(size))
      fail("the file is truncated: its frames need {:.0f} bytes, but it has {} for them", needed, size);
  }
  file.frames = frames_of(set, static_cast<size_t>(count));
  return file;
}

void read_dicom_frames(const DicomFile& file, const std::function<void(int64_t, const void*)>& take) {
  const InputFile input(file.path);
  const bool is_compressed = syntax_of(file).IsEncapsulated();
  const FrameSource source = is_compressed ? compressed_frames(file, input) : plain_frames(file, input);
  for (int64_t i = 0; i < std::ssize(file.frames); ++i) {
    std::string frame = source(i);
    keep_stored_bits(file, is_compressed, frame);
    if (file.storage.photometric.starts_with("YBR_FULL") && file.plane.colours == 3)
      ybr_to_rgb(file.plane, frame);
    take(i, frame.data());
  }
}

}  // namespace qc
