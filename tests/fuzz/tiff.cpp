// A whole TIFF, or one description: ImageJ's, tifffile's, OME's or Zeiss's.
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/codec.h"
#include "runtime/io/plugin/ome.h"
#include "tests/fuzz/fuzz.h"

namespace qc {
namespace {

// The number of elements, of axes that must be well formed.
double checked_count(const std::vector<Axis>& axes) {
  const std::string names = Volume{nullptr, axes, {}}.names();
  if (names.find('Y') == names.npos || names.find('X') == names.npos) std::abort();
  double count = 1;
  for (const auto& [name, extent, spacing] : axes) {
    if (extent < 1 || axis_names.find(name) == names.npos || names.find(name) != names.rfind(name))
      std::abort();
    count *= static_cast<double>(extent);
  }
  return count;
}

// Sees that each element comes once.
struct CheckingSink : VolumeSink {
  void start(std::vector<Axis> axes, std::string_view /*unit*/, Type stored) override {
    const double count = checked_count(axes);
    if (count > 1 << 20) fail("too large to read");
    is_missing.assign(static_cast<size_t>(count), true);
    size = byte_size(stored);
  }
  void put(int64_t first, const void* elements, int64_t count, Scale /*scale*/) override {
    last.assign(static_cast<const char*>(elements), count * size);
    for (int64_t at = first; at < first + count; ++at) {
      if (!is_missing.at(at)) std::abort();
      is_missing[at] = false;
    }
  }
  void warn(std::string /*message*/, std::string /*fix*/) override {}

  std::vector<bool> is_missing;
  std::string last;
  int size = 0;
};

void check_file(std::string_view bytes) {
  static const int descriptor = memfd_create("fuzz", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) std::abort();
  CheckingSink sink;
  qc_tiff_volumes.read(InputFile(fmt::format("/proc/self/fd/{}", descriptor)), sink);
  if (sink.is_missing != std::vector<bool>(sink.is_missing.size())) std::abort();
}

void check_description(std::string_view text) {
  const TiffStack page{{{'Y', 5}, {'X', 3}}};
  std::optional<TiffStack> stack;
  if (is_imagej_description(text)) {
    stack = imagej_stack(text, page, 1, 1);
  } else if (is_ome_description(text)) {
    const auto itself = [&](const std::string& /*file*/) { return std::string(text); };
    if (const std::optional<OmeImage> image = ome_image(text, {"a.tif", 0, page}, itself))
      stack = image->stack;
  } else {
    stack = text.starts_with('{') ? shaped_stack(text, page) : lsm_stack(text, page);
  }
  if (stack && checked_count(stack->axes) != checked_count(page.axes) * static_cast<double>(stack->pages))
    std::abort();
}

void check(std::string_view bytes) { (is_tiff(bytes) ? check_file : check_description)(bytes); }

}  // namespace
}  // namespace qc

QC_FUZZ(qc::check)
