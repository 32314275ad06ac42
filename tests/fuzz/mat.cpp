#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/loading.h"

extern "C" const qc::OpenContainer qc_open_mat;

static void check(std::string_view bytes) {
  const qc::InputFile file = qc::file_of(bytes);
  qc::SmallLoading loading;
  loading.pick(qc_open_mat(file, loading), "");
}

QC_FUZZ(check)
