#include "runtime/io/plugin/flat_volume.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/input_file.h"

static void check(std::string_view bytes) {
  qc::check_volume(qc::qc_mrc_volumes, bytes);
  qc::check_volume(qc::qc_nifti_volumes, bytes);
}

QC_FUZZ(check)
