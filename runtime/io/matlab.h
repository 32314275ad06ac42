// What MATLAB's values become in qc, in any version of the .mat format. Extents are in MATLAB's order.
#pragma once

#include "runtime/io/loading.h"

namespace qc {

constexpr size_t mat_header_bytes = 128;
// qc's own cell matrices come back in their shape. Those of other writers stay flat.
constexpr const char* mat_own_header = "MATLAB 5.0 MAT-file, written by qc";
// Lets an object with one field come back as an object.
constexpr const char* mat_object_header = "MATLAB 5.0 MAT-file, written by qc from an object";

using EncodeMat = std::string (*)(const Value& value);

[[noreturn]] void damaged_mat(std::string_view cause);
[[noreturn]] void refuse_matlab_object(std::string_view class_name);

int64_t matlab_count(std::span<const int64_t> extents);

// One element gives a number, and a row a vec.
Value matlab_array(const ArrayPtr& array);

// `units` are those of UTF-8, UTF-16 or UTF-32, column by column. Several rows give a cell of strings.
Value matlab_text(std::span<const int64_t> extents, std::string_view units, size_t unit_bytes,
                  Loading& loading);

// `read` is given each index in turn. A single struct is its object, and other struct arrays are cells.
using ReadItem = std::function<Value(int64_t index)>;
Value matlab_cell(int64_t count, Loading& loading, const ReadItem& read);
Value matlab_structs(int64_t count, Loading& loading, const ReadItem& read);

// For each item of a cell in MATLAB's linear order, its row-major offset.
std::vector<int64_t> row_major_offsets(const Shape& shape);

// A dense matrix with `values` at these places, and zeros elsewhere.
Value matlab_sparse(std::span<const int64_t> extents, std::span<const int64_t> rows,
                    std::span<const int64_t> columns, Array& values, Loading& loading);
// The column of each of at most `limit` values, from the index of each column's first.
std::vector<int64_t> sparse_columns(std::span<const int64_t> starts, int64_t limit);

}  // namespace qc
