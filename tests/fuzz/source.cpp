#include "compiler/sema/program.h"
#include "tests/fuzz/fuzz.h"

static void check(std::string_view file) { qc::Program().load_text("fuzz.q", std::string(file)); }

QC_FUZZ(check)
