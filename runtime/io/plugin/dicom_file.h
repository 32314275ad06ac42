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
  std::string photometric;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  uint64_t offset = 0;  // Of the pixel data. 0 if GDCM must load them.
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

// Calls `take` with the number and the elements of each frame.
void read_dicom_frames(const DicomFile& file, const std::function<void(int64_t, const void*)>& take);

}  // namespace qc
