// The pixel data of a DICOM file, with their length before them. Nine bytes ahead of that stand for the
// attributes, which GDCM would parse.
#include "runtime/io/plugin/dicom_file.h"
#include "runtime/io/samples.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/input_file.h"

namespace qc {
namespace {

constexpr Type types[] = {Type::U8, Type::I8, Type::U16, Type::I16, Type::U32, Type::F32, Type::I64};
constexpr const char* photometrics[] = {"MONOCHROME2", "RGB", "YBR_FULL", "YBR_FULL_422"};

DicomFile described_by(ByteReader& attributes) {
  const auto below = [&](size_t limit) { return static_cast<int>(attributes.number(1) % limit); };
  DicomFile file;
  file.frames.resize(1 + below(4));
  file.plane = {below(64), below(64), below(6)};
  const Type type = file.plane.type = types[below(std::size(types))];
  const int flags = below(256);
  DicomStorage& storage = file.storage;
  storage.is_compressed = flags & 1;
  storage.is_run_length = flags & 2;
  storage.is_big_endian = flags & 4;
  storage.swapped_bytes = storage.is_big_endian ? std::max(byte_size(type), 2) : 1;
  file.plane.is_planar = flags & 8 && !storage.is_compressed;
  storage.bits_allocated = flags & 16 && type == Type::U8 ? 1 : 8 * byte_size(type);
  storage.bits_stored = storage.bits_allocated - below(storage.bits_allocated);
  storage.high_bit = storage.bits_stored - 1 + below(storage.bits_allocated - storage.bits_stored + 1);
  storage.photometric = photometrics[below(std::size(photometrics))];
  return file;
}

void check(std::string_view bytes) {
  ByteReader attributes(bytes);
  DicomFile file = described_by(attributes);
  file.storage.offset = 4;
  const InputFile input = file_of(attributes.rest());
  check_dicom_pixels(file, input, static_cast<double>(file.frames.size()));
  const size_t size = file.plane.count() * byte_size(file.plane.type);
  std::string last;  // So that ASan sees each frame.
  read_dicom_pixels(
      file, input, [&](const std::string& /*packed*/) { return std::string(size, 0); },
      [&](int64_t /*number*/, const void* elements) {
        last.assign(static_cast<const char*>(elements), size);
      });
}

}  // namespace
}  // namespace qc

QC_FUZZ(qc::check)
