// Files of up to six dimensions, which know their axes and spacing.
//
// A module has its own copy of qc's globals, so a format in one sees neither Ctrl-C nor the pool of memory.
// It reaches them through a VolumeSink or a Progress. Its Errors give the cause alone; volume_file.cpp adds
// the file's name.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/array.h"
#include "runtime/io/file.h"

namespace qc {

// Time, depth, channel, row, column and colour sample.
constexpr std::string_view axis_names = "TZCYXS";

struct Axis {
  char name;
  int64_t extent;
  double spacing = 1;  // In seconds for T, and in the volume's unit for Z, Y and X.
};

struct Volume {
  ArrayPtr samples;
  std::vector<Axis> axes;  // Slowest first. No name occurs twice, and Y and X are among them.
  std::string unit;        // "um", "mm", "nm", "angstrom" or "".

  // An axis that is absent has an extent and a spacing of 1.
  Axis axis(char name) const;
  std::string names() const;  // "ZYX"
};

// Without the axes of extent 1, but for Y and X.
std::vector<Axis> squeezed(std::vector<Axis> axes);

// A length of 1 in a file's unit is `factor` in qc's `unit`.
struct LengthUnit {
  std::string_view unit;
  double factor = 1;
};
// Knows "micron", "µm", "cm", "inch", "Å" and the like. Anything else, such as "pixel", gives "" and 1.
LengthUnit length_unit(std::string_view name);
// Of one of qc's units. "" gives 1.
double angstroms_in(std::string_view unit);
// Of "ms", "min", "hours" and the like. Anything else gives 1.
double seconds_in(std::string_view name);

// A value is slope * stored + intercept.
struct Scale {
  double slope = 1;
  double intercept = 0;

  bool operator==(const Scale&) const = default;
};

// Takes a volume piece by piece and keeps it in the element type that was asked for, so that the stored
// samples need never be in memory all at once.
class VolumeSink {
 public:
  virtual ~VolumeSink() = default;

  // Comes first, once. Axes of extent 1 may be among `axes`, and a spacing that is 0 or not finite becomes 1.
  // It refuses an empty or oversized volume, but the format must see that the file could hold that much.
  virtual void start(std::vector<Axis> axes, std::string_view unit, Type stored) = 0;
  // `count` aligned, little-endian elements of the stored type, for the row-major offset `first`. Each
  // element is put once, in any order, and threads may put at the same time. It shows progress, and throws
  // at Ctrl-C.
  virtual void put(int64_t first, const void* elements, int64_t count, Scale scale = {}) = 0;
  // Of something that was read all the same. The file's name is put before `message`.
  virtual void warn(std::string message, std::string fix) = 0;
  // How many may put.
  virtual int threads() const { return 1; }
};

// Shows how far long work is, on a terminal, and throws at Ctrl-C. It is cheap enough to call for each row.
using Progress = std::function<void(int64_t done, int64_t total)>;

struct VolumeFormat {
  void (*read)(const InputFile& file, VolumeSink& sink);
  // Null if qc only reads the format. The axes are in the order that the user gave, and squeezed. The
  // samples are on the host and not empty. What the format cannot hold is an Error with a fix.
  void (*write)(const Volume& volume, const OutputFile& file, const Progress& progress) = nullptr;
};

// Whether a file that starts with `head`, of up to 1,024 bytes, has a DICOM signature, or starts as DICOM
// data without one do.
bool has_dicom_signature(std::string_view head);
bool starts_as_bare_dicom(std::string_view head);

struct VolumeFile {
  Volume volume;
  std::optional<Type> lost;  // A type that holds the values, if the one that was asked for did not.
  Doubts doubts;             // Each follows the file's name.
};

// The content tells the format. A folder holds a DICOM series. Complex samples stay complex. 0 threads
// are one for each core.
VolumeFile read_volume(const std::filesystem::path& path, Type type, int threads);

// The extension tells the format.
void write_volume(const std::filesystem::path& path, Volume volume);

}  // namespace qc
