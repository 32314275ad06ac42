#include "runtime/io/codec.h"
#include "tests/fuzz/fuzz.h"

static void check(std::string_view file) {
  qc::read_and_round_trip(file, qc::pnm_codec.decode,
                          [](const qc::ArrayPtr& image) { return qc::pnm_codec.encode(*image); });
}

QC_FUZZ(check)
