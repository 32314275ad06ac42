// NumPy's .npy files. Errors give the cause alone.
#pragma once

#include "runtime/io/loading.h"

namespace qc {

constexpr std::string_view npy_signature = "\x93NUMPY";

// Reads the next bytes of a file.
using ReadBytes = std::function<void(void* target, size_t count)>;

// An array in the file's element type or a cell of strings; for a shape of (), a number or a string.
Value read_npy(uint64_t file_size, const ReadBytes& read, Loading& loading);
void write_npy(const Value& value, const std::function<void(std::string_view)>& write);

}  // namespace qc
