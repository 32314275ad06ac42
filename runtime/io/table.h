// Tables as text. A table is an object whose fields are its columns. Errors give the cause alone.
#pragma once

#include "runtime/core/value.h"
#include "runtime/io/csv_table.h"

namespace qc {

// Each column is a vec of double, or a cell of strings.
ObjectPtr decode_table(std::string file, const CsvOptions& options, Doubts& doubts);

// A column is a real vector, a cell of strings and numbers, or one of those alone.
std::string encode_table(const Object& table, char delimiter, Doubts& doubts);

}  // namespace qc
