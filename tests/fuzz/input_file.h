// What the programs share whose readers take a file.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/io/volume.h"

namespace qc {

// It holds the bytes until the next call.
inline InputFile file_of(std::string_view bytes) {
  static const int descriptor = memfd_create("fuzz", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return InputFile(fmt::format("/proc/self/fd/{}", descriptor));
}

// The number of elements, of axes that must be well formed.
inline double checked_count(const std::vector<Axis>& axes) {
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

inline void check_volume(const VolumeFormat& format, std::string_view bytes) {
  CheckingSink sink;
  try {
    format.read(file_of(bytes), sink);
  } catch (const Error&) {
    return;
  }
  if (std::ranges::count(sink.is_missing, true) > 0) std::abort();
}

}  // namespace qc
