// One DICOM file. GDCM parses its attributes and decodes its compressed frames. It aborts on many damaged
// files, so all this runs under read_isolated.
#pragma once

#include <array>

#include "runtime/io/volume.h"

namespace qc {

using Vector3 = std::array<double, 3>;

// What may differ from frame to frame. Lengths are in millimetres, and 0 where unknown.
struct DicomFrame {
  std::optional<Vector3> position;
  std::optional<std::array<Vector3, 2>> directions;  // Along a row, and down a column.
  double row_spacing = 0;
  double column_spacing = 0;
  double slice_spacing = 0;  // As stated. Positions overrule it.
  Scale scale;
};

// How a frame comes out of its file. It must be the same throughout a series.
struct DicomPlane {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t colours = 1;
  bool is_planar = false;
  Type type = Type::U8;

  int64_t count() const { return rows * columns * colours; }
  bool operator==(const DicomPlane&) const = default;
};

// Where and how the frames are stored.
struct DicomStorage {
  std::string transfer_syntax;
  bool is_compressed = false;  // Each frame by itself, in fragments.
  bool is_run_length = false;
  bool is_big_endian = false;
  std::string photometric;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  int swapped_bytes = 1;  // The size of a word, if it is big-endian.
  uint64_t offset = 0;    // Of the pixel data.
};

struct DicomFile {
  std::filesystem::path path;
  std::string sop_class;
  std::string series;
  std::string series_title;  // For messages.
  std::optional<double> instance_number;
  double frame_seconds = 0;  // If the frames are a film.
  DicomPlane plane;
  DicomStorage storage;
  std::vector<DicomFrame> frames;  // None if the file is no image.
};

DicomFile read_dicom_header(const std::filesystem::path& path);

// Takes the number and the elements of a frame.
using TakeFrame = std::function<void(int64_t, const void*)>;
void read_dicom_frames(const DicomFile& file, const TakeFrame& take);

// The part of these two that needs no GDCM, but to `decode` the kinds of JPEG. The first is an Error unless
// `input` holds `count` frames of a known form.
using DecodeFrame = std::function<std::string(const std::string& packed)>;
void check_dicom_pixels(const DicomFile& file, const InputFile& input, double count);
void read_dicom_pixels(const DicomFile& file, const InputFile& input, const DecodeFrame& decode,
                       const TakeFrame& take);

}  // namespace qc
