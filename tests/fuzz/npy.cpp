#include "runtime/io/npy.h"

#include "tests/fuzz/fuzz.h"

static void check(std::string_view file) { qc::read_and_round_trip(file, qc::decode_npy, qc::encode_npy); }

QC_FUZZ(check)
