#include "runtime/io/codec.h"
#include "tests/fuzz/fuzz.h"

static qc::ArrayPtr decode(std::string_view file) {
  qc::ArrayPtr image = qc::bmp_codec.decode(file);
  // A few bytes of run lengths can give a large image, and writing it would take most of the time.
  if (image->count() > 1 << 14) qc::fail("too large for a round trip");
  return image;
}

static void check(std::string_view file) {
  qc::read_and_round_trip(file, decode,
                          [](const qc::ArrayPtr& image) { return qc::bmp_codec.encode(*image); });
}

QC_FUZZ(check)
