#include "runtime/io/plugin/dicom_file.h"

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/io/plugin/byte_source.h"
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

constexpr int meta_length_offset = 140;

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

// The attributes before the pixels.
std::unique_ptr<gdcm::Reader> parse(const InputFile& file, Tag pixels) {
  const MemoryCap cap(file.size());
  auto reader = std::make_unique<gdcm::Reader>();
  reader->SetFileName(file.path_to_open().c_str());
  if (!reader->ReadUpToTag(gdcm::Tag(pixels), {gdcm::Tag(pixels)})) fail("the file is damaged or truncated");
  return reader;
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

Type type_of(const DataSet& set, Tag pixels, int bits) {
  if (pixels != PixelData && bits >= 32) return bits == 32 ? Type::F32 : Type::F64;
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

// The file, or what its deflated part holds. GDCM would take zeros for what a truncated one lacks.
std::unique_ptr<InputFile> open_data(const std::filesystem::path& path, TransferSyntax syntax) {
  auto input = std::make_unique<InputFile>(path);
  if (!syntax.IsEncoded()) return input;
  const uint64_t start =
      meta_length_offset + 4 + uint64_t{ByteReader(input->read(meta_length_offset, 4)).number(4)};
  ByteSource source(*input, Packing::Deflate, start, input->size() - std::min(start, input->size()));
  const OutputFile plain{.descriptor = memfd_create("inflated", 0)};
  char part[1 << 16];
  for (size_t count = sizeof part; count == sizeof part; plain.write({part, count}))
    count = source.read_some(part, sizeof part);
  input = std::make_unique<InputFile>(fmt::format("/proc/self/fd/{}", plain.descriptor));
  close(plain.descriptor);
  return input;
}

// Where the value of the pixel data starts. A tag, perhaps a type, and a length come before it.
uint64_t pixel_offset(const gdcm::Reader& reader, const InputFile& input, Tag pixels, bool is_big_endian) {
  std::string tag{'\xE0', '\x7F', static_cast<char>(pixels & 0xFF), '\0'};
  if (is_big_endian) swap_bytes(tag, 2);
  if (const uint64_t stop = reader.GetStreamCurrentPosition(); stop >= 12 && stop <= input.size()) {
    const std::string before = input.read(stop - 12, 8);
    if (before.starts_with(tag) || before.ends_with(tag)) return stop;
  }
  // GDCM reads past it in a file that states types although its syntax has none, or the other way round.
  const std::string whole = input.head(input.size());
  const size_t at = whole.rfind(tag);
  if (at == whole.npos || whole.size() - at < 12) fail("the file is truncated: it has no pixel data");
  return at + (whole.compare(at + 4, 2, "OB") == 0 || whole.compare(at + 4, 2, "OW") == 0 ? 12 : 8);
}

std::unique_ptr<gdcm::ImageCodec> codec_for(const DicomFile& file) {
  std::unique_ptr<gdcm::ImageCodec> codecs[] = {std::make_unique<gdcm::JPEGCodec>(),
                                                std::make_unique<gdcm::JPEGLSCodec>(),
                                                std::make_unique<gdcm::JPEG2000Codec>()};
  for (auto& codec : codecs) {
    if (codec->CanDecode(syntax_of(file))) return std::move(codec);
  }
  fail("its transfer syntax {} is not supported", file.storage.transfer_syntax);
}

std::string decompress(const DicomFile& file, const std::string& packed) {
  const DicomPlane& plane = file.plane;
  const std::unique_ptr<gdcm::ImageCodec> codec = codec_for(file);
  const int bits = file.storage.bits_allocated;
  codec->SetPixelFormat(gdcm::PixelFormat(plane.colours, bits, bits, bits - 1));
  std::istringstream stream(packed);
  TransferSyntax found;
  if (!codec->GetHeaderInfo(stream, found)) fail("a compressed frame is damaged");
  const unsigned* size = codec->GetDimensions();
  if (size[0] != plane.columns || size[1] != plane.rows ||
      codec->GetPixelFormat().GetSamplesPerPixel() != plane.colours)
    fail("the header says [{},{}], but a compressed frame has the size [{},{}]", plane.rows, plane.columns,
         size[1], size[0]);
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
  const size_t bytes = plane.count() * byte_size(plane.type);
  // It may be padded to an even length. A frame of 8 bits may lie in a file of 16.
  if (decoded.size() - bytes <= 1) return std::string(decoded.substr(0, bytes));
  if (decoded.size() - plane.count() > 1)
    fail("a compressed frame does not have the {} bits that the header says", bits);
  std::string widened(bytes, 0);
  convert_samples(Type::U8, decoded.data(), plane.type, widened.data(), plane.count());
  return widened;
}

void describe_pixels(const DataSet& set, Tag pixels, DicomFile& file) {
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
  plane.is_planar = plane.colours > 1 && word_of(set, PlanarConfiguration, 0) == 1 && !storage.is_compressed;
  plane.type = type_of(set, pixels, bits);
}

}  // namespace

DicomFile read_dicom_header(const std::filesystem::path& path) {
  std::unique_ptr<gdcm::Reader> reader = parse(InputFile(path), PixelData);
  const gdcm::FileMetaInformation& meta = reader->GetFile().GetHeader();
  const TransferSyntax syntax = meta.GetDataSetTransferSyntax();
  const DataSet& first_look = reader->GetFile().GetDataSet();
  DicomFile file{.path = path, .sop_class = text_of(meta, MediaSopClass)};
  if (file.sop_class.empty()) file.sop_class = text_of(first_look, SopClass);
  if (!has(first_look, BitsAllocated)) return file;

  const Tag pixels = has(first_look, FloatPixelData)    ? FloatPixelData
                     : has(first_look, DoublePixelData) ? DoublePixelData
                                                        : PixelData;
  const std::unique_ptr<InputFile> input = open_data(path, syntax);
  if (pixels != PixelData || syntax.IsEncoded()) reader = parse(*input, pixels);
  const DataSet& set = reader->GetFile().GetDataSet();
  file.series = text_of(set, SeriesUid);
  file.series_title =
      fmt::format("number {} \"{}\"", text_of(set, SeriesNumber), text_of(set, SeriesDescription));
  file.instance_number = number_of(set, InstanceNumber);
  file.frame_seconds = number_of(set, FrameTime).value_or(0) / 1000;
  const bool is_big_endian = syntax.GetSwapCode() == gdcm::SwapCode::BigEndian;
  file.storage = {.transfer_syntax = syntax.GetString(),
                  .is_compressed = syntax.IsEncapsulated(),
                  .is_run_length = syntax == TransferSyntax::RLELossless,
                  .is_big_endian = is_big_endian,
                  .offset = pixel_offset(*reader, *input, pixels, is_big_endian)};
  describe_pixels(set, pixels, file);
  // GE has a syntax in which only the pixels are big-endian. The type OW packs even bytes into words.
  if (is_big_endian || syntax == TransferSyntax::ImplicitVRBigEndianPrivateGE)
    file.storage.swapped_bytes =
        std::max(byte_size(file.plane.type), input->read(file.storage.offset - 8, 2) == "OW" ? 2 : 1);
  const double count = std::max(1.0, std::floor(number_of(set, NumberOfFrames).value_or(1)));
  check_dicom_pixels(file, *input, count);
  file.frames = frames_of(set, static_cast<size_t>(count));
  return file;
}

void read_dicom_frames(const DicomFile& file, const TakeFrame& take) {
  const std::unique_ptr<InputFile> input = open_data(file.path, syntax_of(file));
  const auto decode = [&](const std::string& packed) { return decompress(file, packed); };
  read_dicom_pixels(file, *input, decode, take);
}

}  // namespace qc
