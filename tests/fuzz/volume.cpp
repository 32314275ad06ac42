#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/plugin/flat_volume.h"
#include "tests/fuzz/fuzz.h"

namespace {

// A reader must give each element once.
class CountingSink : public qc::VolumeSink {
 public:
  void start(std::vector<qc::Axis> axes, std::string_view, qc::Type stored) override {
    size_t count = 1;
    for (const qc::Axis& axis : axes) count *= axis.extent;
    times_put.resize(count);
    element_size_ = qc::byte_size(stored);
  }
  void put(int64_t first, const void* elements, int64_t count, qc::Scale) override {
    last_.assign(static_cast<const char*>(elements), count * element_size_);  // So that ASan sees them.
    for (int64_t i = first; i < first + count; ++i) ++times_put.at(i);
  }
  void warn(std::string, std::string) override {}

  std::vector<uint8_t> times_put;

 private:
  int element_size_ = 0;
  std::string last_;
};

template <const qc::VolumeFormat& format>
void read_as(const qc::InputFile& file) {
  CountingSink sink;
  try {
    format.read(file, sink);
  } catch (const qc::Error&) {
    return;
  }
  for (const uint8_t times : sink.times_put) {
    if (times != 1) std::abort();
  }
}

void check(std::string_view bytes) {
  static const int descriptor = memfd_create("volume", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) < 0) std::abort();
  const qc::InputFile file(fmt::format("/proc/self/fd/{}", descriptor));
  read_as<qc::qc_mrc_volumes>(file);
  read_as<qc::qc_nifti_volumes>(file);
}

}  // namespace

QC_FUZZ(check)
