// TIFF itself knows only pages. These conventions say how they form a stack, and this file reads and writes
// them.
#pragma once

#include "runtime/io/volume.h"

namespace qc {

struct TiffStack {
  struct Length {
    double value = 1;
    std::string unit = {};  // As the file spells it.
  };

  // All get the unit of `x`.
  void set_lengths(const Length& z, const Length& y, const Length& x);
  // Puts `outer` before the axes of a page, and gives a free name to each that is called '?'.
  TiffStack stacked(std::vector<Axis> outer) const;

  std::vector<Axis> axes;
  std::string unit = {};
  int64_t pages = 1;
  bool is_run = false;  // The pages lie behind one directory, even if the file has others.
};

// What ImageJ's description leaves to the tags of the page.
struct ImagejTags {
  double height = 1, width = 1;  // Of a pixel.
  std::string unit = {};         // Unless the description names one.
  int bits = 8;
};

// Each of these gives nothing for a text or record that is not of its kind, or does not suit `page`.

bool is_imagej_description(std::string_view text);
std::optional<TiffStack> imagej_stack(std::string_view text, const TiffStack& page, const ImagejTags& tags);
// tifffile's JSON, with the shape of a NumPy array.
std::optional<TiffStack> shaped_stack(std::string_view text, const TiffStack& page);
std::optional<TiffStack> lsm_stack(std::string_view record, const TiffStack& page);
std::optional<TiffStack> stk_stack(uint64_t pages, bool has_distance, const TiffStack& page);

std::string imagej_description(const Volume& volume);
std::string shaped_description(const Volume& volume);

}  // namespace qc
