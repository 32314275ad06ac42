// A whole TIFF, or one description: ImageJ's, tifffile's, OME's or Zeiss's. Or the chunks of a PNG.
#include "runtime/io/codec.h"
#include "runtime/io/plugin/ome.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/input_file.h"

namespace qc {
namespace {

void check_description(std::string_view text) {
  const TiffStack page{{{'Y', 5}, {'X', 3}}};
  std::optional<TiffStack> stack;
  if (is_imagej_description(text)) {
    stack = imagej_stack(text, page, {});
  } else if (is_ome_description(text)) {
    const auto itself = [&](const std::string& /*file*/) { return std::string(text); };
    if (const std::optional<OmeImage> image = ome_image(text, {"a.tif", 0, page}, itself))
      stack = image->stack;
  } else {
    stack = text.starts_with('{') || text.starts_with("shape=") ? shaped_stack(text, page)
                                                                : lsm_stack(text, page);
  }
  if (stack && checked_count(stack->axes) != checked_count(page.axes) * static_cast<double>(stack->pages))
    std::abort();
}

void check(std::string_view bytes) {
  if (is_tiff(bytes)) return check_volume(qc_tiff_volumes, bytes);
  if (!is_animated_png(bytes)) check_description(bytes);
}

}  // namespace
}  // namespace qc

QC_FUZZ(qc::check)
