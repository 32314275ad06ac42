#include "runtime/io/codec.h"
#include "tests/fuzz/fuzz.h"

static void check(std::string_view file) {
  qc::read_and_round_trip(
      file, [](std::string_view bytes) { return qc::bmp_codec.decode(bytes, false); }, qc::bmp_codec.encode);
}

QC_FUZZ(check)
