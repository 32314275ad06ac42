#include "runtime/io/plugin/mat_variable.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "compiler/support/error.h"
#include "runtime/io/samples.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

constexpr int max_depth = 100;
constexpr size_t max_name_length = 63;

struct NumericClass {
  Type type;
  matio_classes matlab;
  matio_types stored;
};

constexpr NumericClass numeric_classes[] = {
    {Type::U8, MAT_C_UINT8, MAT_T_UINT8},    {Type::I8, MAT_C_INT8, MAT_T_INT8},
    {Type::U16, MAT_C_UINT16, MAT_T_UINT16}, {Type::I16, MAT_C_INT16, MAT_T_INT16},
    {Type::U32, MAT_C_UINT32, MAT_T_UINT32}, {Type::I32, MAT_C_INT32, MAT_T_INT32},
    {Type::U64, MAT_C_UINT64, MAT_T_UINT64}, {Type::I64, MAT_C_INT64, MAT_T_INT64},
    {Type::F32, MAT_C_SINGLE, MAT_T_SINGLE}, {Type::F64, MAT_C_DOUBLE, MAT_T_DOUBLE},
    {Type::Bool, MAT_C_UINT8, MAT_T_UINT8},
};

void check_depth(int depth) {
  if (depth > max_depth)
    fail("cells and objects are nested too deeply, or in a circle: the limit is {}", max_depth);
}

std::string_view name_of(const matvar_t& variable) {
  return variable.name && std::isalpha(static_cast<unsigned char>(*variable.name)) ? variable.name
                                                                                   : "an item";
}

[[noreturn]] void damaged(const matvar_t& variable) { fail("the data of {} is damaged", name_of(variable)); }

// Reversed, so that column-major data is in row-major order.
Shape reversed_shape(const matvar_t& variable) {
  std::vector<int64_t> extents(variable.dims, variable.dims + variable.rank);
  while (extents.size() > 2 && extents.back() == 1) extents.pop_back();
  if (extents.size() > max_rank)
    fail("{} has {} dimensions: the limit is {}", name_of(variable), extents.size(), max_rank);
  if (extents.size() < 2) damaged(variable);
  std::ranges::reverse(extents);
  if (extents.size() == 2 && extents[1] == 1) extents.pop_back();  // A row is a vec.
  return Array(Type::U8, Shape(extents)).shape();
}

ArrayPtr copy_of(const matvar_t& variable, const void* data, Type type, const Shape& shape) {
  auto array = std::make_shared<Array>(type, shape);
  if (array->count() == 0) return array;
  if (!data) damaged(variable);
  std::memcpy(array->write(), data, array->bytes());
  return array;
}

template <class T>
void interleave(Array& real, Array& imaginary, Array& complex) {
  const std::span<T> target = writable_samples<T>(complex);
  for (size_t i = 0; i < target.size(); ++i) target[i] = samples<T>(i % 2 ? imaginary : real)[i / 2];
}

ArrayPtr read_numbers(const matvar_t& variable, const void* data, const Shape& shape) {
  const auto* known = std::ranges::find(numeric_classes, variable.data_type, &NumericClass::stored);
  if (known == std::end(numeric_classes)) {
    if (shape.count() != 0) damaged(variable);
    return std::make_shared<Array>(Type::F64, shape);
  }
  if (variable.class_type != MAT_C_SPARSE &&
      variable.nbytes < static_cast<size_t>(shape.count()) * byte_size(known->type)) {
    damaged(variable);
  }
  if (!variable.isComplex || !data) {
    return copy_of(variable, data, variable.isLogical && known->type == Type::U8 ? Type::Bool : known->type,
                   shape);
  }
  const auto& parts = *static_cast<const mat_complex_split_t*>(data);
  const Type part = known->type == Type::F32 ? Type::F32 : Type::F64;
  const ArrayPtr real = convert_samples(copy_of(variable, parts.Re, known->type, shape), part);
  const ArrayPtr imaginary = convert_samples(copy_of(variable, parts.Im, known->type, shape), part);
  auto complex = std::make_shared<Array>(complex_type(part), shape);
  (part == Type::F32 ? interleave<float> : interleave<double>)(*real, *imaginary, *complex);
  return complex;
}

ArrayPtr read_sparse(const matvar_t& variable, const Shape& shape) {
  const auto* sparse = static_cast<const mat_sparse_t*>(variable.data);
  const size_t rows = variable.dims[0];
  if (!sparse || variable.rank != 2 || sparse->njc != variable.dims[1] + 1) damaged(variable);
  const ArrayPtr values = read_numbers(variable, sparse->data, {sparse->ndata});
  auto dense = std::make_shared<Array>(values->type(), shape);
  std::memset(dense->write(), 0, dense->bytes());
  for (size_t column = 0; column < variable.dims[1]; ++column) {
    for (size_t i = sparse->jc[column]; i < sparse->jc[column + 1]; ++i) {
      if (i >= sparse->ndata || i >= sparse->nir || sparse->ir[i] >= rows) damaged(variable);
      dense->set(column * rows + sparse->ir[i], values->get(i));
    }
  }
  return dense;
}

// Several rows give a cell of strings.
Value read_text(const matvar_t& variable, const Shape& shape) {
  if (shape.count() == 0) return Value::of_string("");
  if (!variable.data) damaged(variable);
  const std::string_view bytes(static_cast<const char*>(variable.data), variable.nbytes);
  const char* encoding = variable.data_type == MAT_T_UTF8 ? "UTF-8"
                         : variable.data_size == 2        ? "UTF-16LE"
                                                          : "LATIN1";
  const size_t rows = variable.dims[0];
  if (rows == 1) return Value::of_string(recode(bytes, encoding, "UTF-8"));
  const std::string wide = recode(bytes, encoding, "UTF-32LE");
  if (4 * rows > wide.size()) damaged(variable);
  auto lines = std::make_shared<Cell>();
  for (size_t row = 0; row < rows; ++row) {
    std::string line;
    for (size_t at = 4 * row; at < wide.size(); at += 4 * rows) line.append(wide, at, 4);
    lines->items.push_back(Value::of_string(recode(line, "UTF-32LE", "UTF-8")));
  }
  return lines;
}

Value read_member(const matvar_t& parent, matvar_t* member, int depth) {
  if (!member) damaged(parent);
  return from_matlab(*member, depth + 1);
}

Value read_struct(matvar_t& variable, size_t index, int depth) {
  auto object = std::make_shared<Object>();
  char* const* names = Mat_VarGetStructFieldnames(&variable);
  for (unsigned field = 0; field < Mat_VarGetNumberOfFields(&variable); ++field) {
    if (!names || !names[field] || !variable.data) damaged(variable);
    object->fields[names[field]] =
        read_member(variable, Mat_VarGetStructFieldByIndex(&variable, field, index), depth);
  }
  return object;
}

Value read_items(matvar_t& variable, int64_t count, int depth) {
  const bool is_struct = variable.class_type == MAT_C_STRUCT;
  if (is_struct && count == 1) return read_struct(variable, 0, depth);
  if (count > 0 && !variable.data) damaged(variable);
  auto cell = std::make_shared<Cell>();
  for (int i = 0; i < count; ++i) {
    cell->items.push_back(is_struct ? read_struct(variable, i, depth)
                                    : read_member(variable, Mat_VarGetCell(&variable, i), depth));
  }
  return cell;
}

MatVariable owned(matvar_t* variable) {
  if (!variable) throw std::bad_alloc();
  return {variable, Mat_VarFree};
}

MatVariable write_numbers(const std::string& name, Array& array) {
  if (array.bytes() >= (size_t{1} << 31) - 4096)
    fail("{} is too large: the limit in a .mat file is 2 GiB; use .npy", name);
  const NumericClass& kind =
      *std::ranges::find(numeric_classes, real_type(array.type()), &NumericClass::type);
  const Shape shape = array.rank() == 1 ? Shape{1, array.count()} : array.shape();
  std::vector<size_t> extents(shape.extents.begin(), shape.extents.begin() + shape.rank);
  const ArrayPtr columns = reverse_axes(array);
  const auto create = [&](void* data, int flags) {
    return owned(
        Mat_VarCreate(name.c_str(), kind.matlab, kind.stored, shape.rank, extents.data(), data, flags));
  };
  if (!is_complex(array.type()))
    return create(columns->write(), array.type() == Type::Bool ? MAT_F_LOGICAL : 0);
  const size_t size = byte_size(kind.type);
  std::string parts[2];
  for (size_t at = 0; at < array.bytes(); at += size)
    parts[at / size % 2].append(raw_bytes(*columns).substr(at, size));
  mat_complex_split_t split{parts[0].data(), parts[1].data()};
  return create(&split, MAT_F_COMPLEX);
}

MatVariable write_text(const std::string& name, const std::string& text) {
  std::string wide = recode(text, "UTF-8", "UTF-16LE");
  size_t extents[] = {text.empty() ? 0U : 1U, wide.size() / 2};
  return owned(Mat_VarCreate(name.c_str(), MAT_C_CHAR, MAT_T_UTF16, 2, extents, wide.data(), 0));
}

MatVariable write_cell(const std::string& name, const Cell& cell, int depth) {
  size_t extents[] = {1, cell.items.size()};
  MatVariable variable = owned(Mat_VarCreate(name.c_str(), MAT_C_CELL, MAT_T_CELL, 2, extents, nullptr, 0));
  for (int i = 0; i < std::ssize(cell.items); ++i) {
    Mat_VarSetCell(variable.get(), i, to_matlab(name, cell.items[i], depth + 1).release());
  }
  return variable;
}

MatVariable write_struct(const std::string& name, const Object& object, int depth) {
  size_t extents[] = {1, 1};
  std::vector<const char*> names;
  for (const auto& field : object.fields) names.push_back(field.first.c_str());
  MatVariable variable = owned(Mat_VarCreateStruct(name.c_str(), 2, extents, names.data(), names.size()));
  for (const auto& [field, value] : object.fields) {
    Mat_VarSetStructFieldByName(variable.get(), field.c_str(), 0,
                                to_matlab(field, value, depth + 1).release());
  }
  return variable;
}

}  // namespace

Value from_matlab(matvar_t& variable, int depth) {
  check_depth(depth);
  if (variable.class_type == MAT_C_EMPTY) return std::make_shared<Array>(Type::F64, Shape{0, 0});
  if (variable.class_type == MAT_C_OBJECT || variable.class_type > MAT_C_UINT64) {
    fail("{} is a MATLAB function or class object, such as a string or table: save it as numbers or char",
         name_of(variable));
  }
  if (!variable.dims) damaged(variable);
  const Shape shape = reversed_shape(variable);
  switch (variable.class_type) {
    case MAT_C_CELL:
    case MAT_C_STRUCT: return read_items(variable, shape.count(), depth);
    case MAT_C_CHAR: return read_text(variable, shape);
    default: break;
  }
  const ArrayPtr array = variable.class_type == MAT_C_SPARSE ? read_sparse(variable, shape)
                                                             : read_numbers(variable, variable.data, shape);
  if (array->count() == 1) return array->get(0);
  return reverse_axes(*array);
}

MatVariable to_matlab(const std::string& name, const Value& value, int depth) {
  check_depth(depth);
  if (name.size() > max_name_length)
    fail("the name {} is too long: MATLAB's limit is {} letters", name, max_name_length);
  if (Array* array = value.array()) return write_numbers(name, *array);
  if (const std::string* text = value.string()) return write_text(name, *text);
  if (const Cell* cell = value.cell()) return write_cell(name, *cell, depth);
  if (const Object* object = value.object()) return write_struct(name, *object, depth);
  if (value.closure()) fail("a function cannot be saved");
  const Number* number = value.number();
  Array array = number ? Array(number->type, {1}) : Array(Type::F64, {0, 0});  // An unset item is [].
  if (number) array.set(0, *number);
  return write_numbers(name, array);
}

}  // namespace qc
