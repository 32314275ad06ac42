#include "runtime/io/codec.h"
#include "tests/fuzz/fuzz.h"

static qc::Pages decode(std::string_view file) {
  qc::Pages pages = qc::bmp_codec.decode(file, false);
  // A few bytes of run lengths can give a large image, and writing it would take most of the time.
  if (pages.front()->count() > 1 << 14) qc::fail("too large for a round trip");
  return pages;
}

static void check(std::string_view file) { qc::read_and_round_trip(file, decode, qc::bmp_codec.encode); }

QC_FUZZ(check)
