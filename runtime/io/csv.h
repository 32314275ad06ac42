// Matrices as text. Errors give the cause alone.
#pragma once

#include "runtime/core/array.h"
#include "runtime/io/csv_table.h"

namespace qc {

// A mat of double.
ArrayPtr decode_csv(std::string file, const CsvOptions& options, Doubts& doubts);

// Each number has the fewest digits that read back as the same number.
std::string encode_csv(Array& matrix);

}  // namespace qc
