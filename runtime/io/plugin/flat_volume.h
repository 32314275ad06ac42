// What NIfTI and MRC share: a header and then the elements, plane after plane, and all of it perhaps gzipped.
//
// Each has its own fixed order of axes. So that other programs see the right axes, a volume in another order
// is stored in the format's, and a note in the header's free text, such as "qc axes ZCYX", brings it back.
#pragma once

#include "runtime/io/plugin/byte_source.h"
#include "runtime/io/volume.h"

namespace qc {

extern "C" {
[[gnu::visibility("default")]] extern const VolumeFormat qc_nifti_volumes;
[[gnu::visibility("default")]] extern const VolumeFormat qc_mrc_volumes;
}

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
