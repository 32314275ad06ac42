// OME-XML, which describes the images of one TIFF or of a set of them.
#pragma once

#include "runtime/io/plugin/tiff_stack.h"

namespace qc {

// Consecutive pages of an image, in consecutive directories of one file.
struct OmePages {
  int64_t first = 0;
  int64_t count = 0;
  int64_t directory = 0;
  std::string file;  // Empty for the file that is being read.
};

struct OmeImage {
  TiffStack stack;
  std::vector<OmePages> pages;  // All, in order.
};

// The first page of the file that is being read.
struct OmeStart {
  std::string file;
  int64_t directory;
  TiffStack page;
};

bool is_ome_description(std::string_view text);

// The image that `start` is a part of, or nothing if the XML is malformed or does not suit that page. An
// Error if it leaves pages out. `description_in` fetches the XML that another file holds for the set.
std::optional<OmeImage> ome_image(std::string_view xml, const OmeStart& start,
                                  const std::function<std::string(const std::string& file)>& description_in);

// Empty if OME has no such element type or order of axes.
std::string ome_description(const Volume& volume);

}  // namespace qc
