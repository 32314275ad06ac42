// What NIfTI and MRC share: a header and then the elements, plane after plane, and all of it perhaps gzipped.
//
// Each has its own fixed order of axes. So that other programs see the right axes, a volume in another order
// is stored in the format's, and a note in the header's free text, such as "qc axes ZCYX", brings it back.
#pragma once

#include <memory>

#include "runtime/io/volume.h"

struct inflate_state;

namespace qc {

extern "C" {
[[gnu::visibility("default")]] extern const VolumeFormat qc_nifti_volumes;
[[gnu::visibility("default")]] extern const VolumeFormat qc_mrc_volumes;
}

// Reads a file from its start, and unpacks it if it is gzipped.
class ByteSource {
 public:
  ByteSource(const InputFile& file, bool is_gzipped);
  explicit ByteSource(const InputFile& file);  // The content tells.
  ~ByteSource();

  // Less than `count` only at the end.
  size_t read_some(char* target, size_t count);
  void read(void* target, size_t count);
  void skip_to(uint64_t offset);
  // An Error if the file cannot have that many more bytes.
  void require(double bytes) const;
  // A gzipped file ends in a checksum.
  void finish();

 private:
  const InputFile& file_;
  uint64_t position_ = 0;
  std::unique_ptr<inflate_state> gzip_;
  std::string packed_;
  uint64_t packed_position_ = 0;
};

// In elements, how far apart the planes of `stored` lie in an array whose axes are in the order of `names`.
class PlaneOrder {
 public:
  PlaneOrder(const std::vector<Axis>& stored, std::string_view names);

  int64_t planes() const { return planes_.count(); }
  int64_t plane_size() const { return plane_size_; }
  int64_t offset(int64_t plane) const;

 private:
  Shape planes_;
  std::array<int64_t, max_rank> strides_{};
  int64_t plane_size_ = 1;
};

// `axes` as the file stores them. `names` has the same letters, and the same from Y on, in the order wanted.
struct FlatLayout {
  std::vector<Axis> axes;
  std::string names;
  std::string_view unit;
  Type type;
  Scale scale;
};

// The axes that a note in `text` names, if they are a rearrangement of T, Z and C followed by `plane`. Else
// "".
std::string noted_axes(std::string_view text, std::string_view plane);
std::string axes_note(const Volume& volume);

// `next` gives that many more elements.
void read_planes(const FlatLayout& layout, VolumeSink& sink, const std::function<void(char*, int64_t)>& next);

// Writes `header`, and then the elements as `type` with the planes in the order of the letters `leading`. It
// gzips them if the name ends in .gz.
void write_planes(const Volume& volume, std::string_view leading, Type type, std::string_view header,
                  const OutputFile& file, const Progress& progress);

// An Error unless the axes end in YX, or in YXS if the format has colours.
void check_plane_is_last(const Volume& volume, std::string_view format, bool has_colours);

}  // namespace qc
