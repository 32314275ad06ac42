// Tables of numbers as text. Errors give the cause alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/core/array.h"

namespace qc {

struct CsvOptions {
  int64_t skipped_lines = 0;
  int64_t skipped_columns = 0;
  std::optional<char> decimal_mark;  // Else the file must show it.
};

// A mat of double.
ArrayPtr decode_csv(std::string_view file, const CsvOptions& options = {});

// Each number has the fewest digits that read back as the same number.
std::string encode_csv(Array& matrix);

}  // namespace qc
