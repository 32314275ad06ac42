#include "runtime/io/matlab.h"

#include <algorithm>
#include <cstring>

namespace qc {

void damaged_mat(std::string_view cause) { fail("the .mat file is damaged: {}", cause); }

void refuse_matlab_object(std::string_view class_name) {
  throw Unheld(class_name == "function_handle" ? "a function handle"
                                               : fmt::format("a MATLAB {}", class_name));
}

int64_t matlab_count(std::span<const int64_t> extents) {
  int64_t count = 1;
  for (const int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) damaged_mat("a size is impossible");
  }
  return count;
}

Value matlab_array(const ArrayPtr& array) {
  if (array->count() == 1) return array->get(0);
  Shape shape = array->shape();
  while (shape.rank > 2 && shape[shape.rank - 1] == 1) --shape.rank;
  array->reshape(shape.rank == 2 && shape[0] == 1 ? Shape{shape[1]} : shape);
  return array;
}

Value matlab_text(std::span<const int64_t> extents, std::string_view units, size_t unit_bytes,
                  Loading& loading) {
  const char* encoding = unit_bytes == 1 ? "UTF-8" : unit_bytes == 2 ? "UTF-16LE" : "UTF-32LE";
  const int64_t count = matlab_count(extents);
  if (count == 0 || units.empty()) return Value::of_string("");
  const int64_t columns = extents.size() > 1 ? extents[1] : 1;
  if (count == columns) return Value::of_string(utf8_or_unheld(units, encoding));
  if (static_cast<int64_t>(units.size() / unit_bytes) != count)
    damaged_mat("some text does not fit its size");
  const int64_t rows = extents[0];
  return matlab_cell(count / columns, loading, [&](int64_t line) {
    const int64_t first = line / rows * rows * columns + line % rows;
    std::string text;
    for (int64_t column = 0; column < columns; ++column)
      text += units.substr((first + column * rows) * unit_bytes, unit_bytes);
    return Value::of_string(utf8_or_unheld(text, encoding));
  });
}

Value matlab_cell(int64_t count, Loading& loading, const ReadItem& read) {
  loading.require_memory(static_cast<double>(count) * (sizeof(Value) + sizeof(Object)));
  auto cell = std::make_shared<Cell>();
  for (int64_t i = 0; i < count; ++i) loading.add_item(*cell, [&] { return read(i); });
  return cell;
}

Value matlab_structs(int64_t count, Loading& loading, const ReadItem& read) {
  return count == 1 ? read(0) : matlab_cell(count, loading, read);
}

std::vector<int64_t> row_major_offsets(const Shape& shape) {
  std::vector<int64_t> offsets(shape.count());
  for (int64_t i = 0; i < shape.count(); ++i) {
    for (int64_t d = 0, rest = i; d < shape.rank; rest /= shape.extents[d++])
      offsets[i] = offsets[i] * shape.extents[d] + rest % shape.extents[d];
  }
  return offsets;
}

Value matlab_sparse(std::span<const int64_t> extents, std::span<const int64_t> rows,
                    std::span<const int64_t> columns, Array& values, Loading& loading) {
  if (extents.size() != 2 || columns.size() > std::min<size_t>(rows.size(), values.count()))
    damaged_mat("a sparse matrix lacks entries");
  const ArrayPtr dense = loading.make_array(values.type(), extents);
  std::memset(dense->write(), 0, dense->bytes());
  const size_t size = byte_size(values.type());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (rows[i] < 0 || rows[i] >= extents[0] || columns[i] < 0 || columns[i] >= extents[1])
      damaged_mat("an entry lies outside its sparse matrix");
    std::memcpy(dense->write() + (rows[i] * extents[1] + columns[i]) * size, values.read() + i * size, size);
  }
  return matlab_array(dense);
}

std::vector<int64_t> sparse_columns(std::span<const int64_t> starts, int64_t limit) {
  if (starts.empty() || starts[0] != 0 || !std::ranges::is_sorted(starts) || starts.back() > limit)
    damaged_mat("the columns of a sparse matrix are out of order");
  std::vector<int64_t> columns;
  for (int64_t column = 0; column + 1 < std::ssize(starts); ++column)
    columns.resize(starts[column + 1], column);
  return columns;
}

}  // namespace qc
