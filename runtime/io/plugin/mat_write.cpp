// Writes version 5 of MATLAB's .mat files, through matio.
#include <matio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "compiler/support/shapes.h"
#include "runtime/core/instances.h"
#include "runtime/io/file.h"
#include "runtime/io/matlab.h"
#include "runtime/io/samples.h"
#include "runtime/io/text_encoding.h"

namespace qc {
namespace {

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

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

// matio has one log for the process, and reports some failures only there.
std::mutex matio_mutex;
std::string complaint;

void on_log(int level, const char* message) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL && complaint.empty()) complaint = message;
}

void check(bool succeeded) {
  if (succeeded && complaint.empty()) return;
  fail("matio failed{}{}", complaint.empty() ? "" : ": ", complaint);
}

// matio takes only paths and does not check its writes, so it writes to memory.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("qc.mat", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error(std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

MatVariable to_matlab(const std::string& name, const Value& value, int depth);

MatVariable owned(matvar_t* variable) {
  if (!variable) throw std::bad_alloc();
  return {variable, Mat_VarFree};
}

// One array with a last dimension for the items of a fixed vector.
ArrayPtr side_by_side(std::span<const Value> columns) {
  const Shape shape = with_items(columns[0].array()->shape(), std::ssize(columns));
  auto vectors = std::make_shared<Array>(columns[0].array()->type(), shape);
  const size_t size = byte_size(vectors->type());
  std::byte* const target = vectors->write();
  for (size_t k = 0; k < columns.size(); ++k) {
    const std::string_view bytes = raw_bytes(*columns[k].array());
    for (size_t at = 0; at < bytes.size(); at += size)
      std::memcpy(target + at * columns.size() + k * size, &bytes[at], size);
  }
  return vectors;
}

// Of what becomes a struct. An array of instances has an array for each field, as `p.name` gives it.
std::optional<Fields> fields_of(const Value& value) {
  const Object* object = value.object();
  if (!object || (object->of_class && object->of_class->is_null())) return std::nullopt;
  if (!object->is_array()) return object->fields;
  const ast::Class& own = *object->of_class;
  Fields fields;
  for (size_t i = 0; i < own.fields.size(); ++i) {
    const ast::TypeSpec& type = own.fields[i].type;
    const std::vector<Value> columns(object->columns.begin() + own.first_columns[i],
                                     object->columns.begin() + own.first_columns[i + 1]);
    fields[own.fields[i].name] = type.of_class     ? make_instance_array(*type.of_class, columns)
                                 : type.length > 0 ? side_by_side(columns)
                                                   : columns[0];
  }
  return fields;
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
  const Shape shape = visible_shape(cell.shape());
  std::vector<size_t> extents(shape.extents.begin(), shape.extents.begin() + shape.rank);
  MatVariable variable =
      owned(Mat_VarCreate(name.c_str(), MAT_C_CELL, MAT_T_CELL, shape.rank, extents.data(), nullptr, 0));
  const std::vector<int64_t> offsets = row_major_offsets(shape);
  for (int i = 0; i < std::ssize(cell.items); ++i) {
    Mat_VarSetCell(variable.get(), i, to_matlab(name, cell.items[offsets[i]], depth + 1).release());
  }
  return variable;
}

MatVariable write_struct(const std::string& name, const Fields& fields, int depth) {
  size_t extents[] = {1, 1};
  std::vector<const char*> names;
  names.reserve(fields.size());
  for (const std::string& field : fields.names()) names.push_back(field.c_str());
#if MATIO_VERSION >= 1530
  names.push_back(nullptr);
  MatVariable variable = owned(Mat_VarCreateStruct2(name.c_str(), 2, extents, names.data()));
#else
  MatVariable variable = owned(Mat_VarCreateStruct(name.c_str(), 2, extents, names.data(), names.size()));
#endif
  for (const std::string& field : fields.names()) {
    Mat_VarSetStructFieldByName(variable.get(), field.c_str(), 0,
                                to_matlab(field, fields.at(field), depth + 1).release());
  }
  return variable;
}

MatVariable to_matlab(const std::string& name, const Value& value, int depth) {
  if (depth > max_depth)
    fail("cells and objects are nested too deeply, or in a circle: the limit is {}", max_depth);
  if (name.empty() || name.find('\0') != name.npos) fail("a field's name is empty or has a zero byte");
  if (name.size() > max_name_length)
    fail("the name {} is too long: MATLAB's limit is {} letters", name, max_name_length);
  if (Array* array = value.array()) return write_numbers(name, *array);
  if (const std::string* text = value.string()) return write_text(name, *text);
  if (const Cell* cell = value.cell()) return write_cell(name, *cell, depth);
  if (const std::optional<Fields> fields = fields_of(value)) return write_struct(name, *fields, depth);
  if (value.closure()) fail("a function cannot be saved");
  const Number* number = value.number();
  Array array = number ? Array(number->type, {1}) : Array(Type::F64, {0, 0});  // Unset or nullptr: [].
  if (number) array.set(0, *number);
  return write_numbers(name, array);
}

std::string encode(const Value& value) {
  const std::lock_guard lock(matio_mutex);
  complaint.clear();
  // The message is const only in newer versions.
  Mat_LogInitFunc("qc", [](int level, auto* message) { on_log(level, message); });
  const std::optional<Fields> object = fields_of(value);
  const MemoryFile memory;
  MatFile mat(Mat_CreateVer(memory.path().c_str(), object ? mat_object_header : mat_own_header, MAT_FT_MAT5),
              Mat_Close);
  check(mat != nullptr);
  Fields single;
  single["x"] = value;
  const Fields& variables = object ? *object : single;
  for (const std::string& name : variables.names()) {
    errno = 0;
    const int status =
        Mat_VarWrite(mat.get(), to_matlab(name, variables.at(name), 0).get(), MAT_COMPRESSION_NONE);
    if (errno == EFBIG || errno == ENOSPC) throw Error(std::strerror(errno));
    check(status == 0);
  }
  check(Mat_Close(mat.release()) == 0);
  return read_file(memory.path());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const EncodeMat qc_encode_mat = encode;

}  // namespace qc
