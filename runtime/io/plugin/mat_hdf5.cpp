// Reads version 7.3 of MATLAB's .mat files, which is HDF5.
//
// An attribute names each value's class. An array is a dataset with its extents reversed, and an empty one is
// a list of its extents. A cell is a dataset of references. A struct is a group, and so is a struct array,
// whose fields are then references without a class.
#include <algorithm>

#include "runtime/io/matlab.h"
#include "runtime/io/plugin/hdf5_file.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

using namespace hdf5;

// In the order of Type.
constexpr std::string_view numeric_classes[] = {"logical", "int8",  "uint8",  "int16",  "uint16", "int32",
                                                "uint32",  "int64", "uint64", "single", "double"};

std::optional<Handle> attribute(hid_t object, const char* name) {
  if (!checked(H5Aexists(object, name))) return {};
  return Handle(H5Aopen(object, name, H5P_DEFAULT));
}

size_t count_of(hid_t attribute) {
  return checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
}

std::optional<int64_t> number_attribute(hid_t object, const char* name) {
  const std::optional<Handle> found = attribute(object, name);
  if (!found || count_of(*found) != 1) return {};
  int64_t number = 0;
  checked(H5Aread(*found, H5T_NATIVE_INT64, &number));
  return number;
}

// Empty for what another program has added to the file.
std::string class_of(hid_t object) {
  const std::optional<Handle> found = attribute(object, "MATLAB_class");
  if (!found) return "";
  const Handle type(H5Aget_type(*found));
  if (H5Tget_class(type) != H5T_STRING || count_of(*found) != 1) damaged_mat("a class has no name");
  if (checked(H5Tis_variable_str(type))) {
    char* text = nullptr;
    checked(H5Aread(*found, type, static_cast<void*>(&text)));
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
    return text ? text : "";
  }
  std::string name(H5Tget_size(type), '\0');
  checked(H5Aread(*found, type, name.data()));
  return name.substr(0, name.find('\0'));
}

// The links are in the order of their names, and an attribute has the order of the struct.
std::vector<std::string> field_names(hid_t group) {
  std::vector<std::string> names = member_names(group);
  const std::optional<Handle> found = attribute(group, "MATLAB_fields");
  if (!found || count_of(*found) != names.size() || names.empty()) return names;
  const Handle type(H5Aget_type(*found));
  if (H5Tget_class(type) != H5T_VLEN) return names;
  std::vector<hvl_t> letters(names.size());
  checked(H5Aread(*found, type, letters.data()));
  std::vector<std::string> ordered;
  for (const hvl_t& name : letters) {
    ordered.emplace_back(static_cast<const char*>(name.p), name.len);
    H5free_memory(name.p);
  }
  return std::ranges::is_permutation(ordered, names) ? ordered : names;
}

bool holds_references(hid_t object) {
  return H5Iget_type(object) == H5I_DATASET && H5Tget_class(Handle(H5Dget_type(object))) == H5T_REFERENCE;
}

std::vector<hobj_ref_t> references(hid_t dataset, Loading& loading) {
  const int64_t count = matlab_count(extents_of(dataset));
  loading.require_memory(static_cast<double>(count) * sizeof(Value));
  std::vector<hobj_ref_t> all(count);
  if (count > 0) checked(H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()));
  return all;
}

Value read_value(const Handle& object, Loading& loading);

Value follow(hid_t from, hobj_ref_t reference, Loading& loading) {
  return read_value(Handle(H5Rdereference2(from, H5P_DEFAULT, H5R_OBJECT, &reference)), loading);
}

std::vector<Variable> variables_of(const Handle& group, const std::vector<std::string>& names,
                                   Loading& loading) {
  std::vector<Variable> variables;
  variables.reserve(names.size());
  for (const std::string& name : names)
    variables.push_back(
        {name, [group, name, &loading] { return read_value(open_member(group, name), loading); }});
  return variables;
}

Value read_structs(const Handle& group, Loading& loading) {
  const std::vector<std::string> names = field_names(group);
  std::vector<std::vector<hobj_ref_t>> fields;
  for (const std::string& name : names) {
    const Handle field = open_member(group, name);
    if (!holds_references(field) || !class_of(field).empty()) break;
    fields.push_back(references(field, loading));
    if (fields.back().size() != fields[0].size()) damaged_mat("the fields of a struct array differ in size");
  }
  if (names.empty() || fields.size() < names.size())
    return loading.object_of(variables_of(group, names, loading));
  return matlab_structs(std::ssize(fields[0]), loading, [&](int64_t index) {
    auto object = std::make_shared<Object>();
    for (size_t i = 0; i < names.size(); ++i)
      loading.add_field(*object, names[i], [&] { return follow(group, fields[i][index], loading); });
    return object;
  });
}

// A matrix of zeros has only the starts of its columns.
Value read_sparse(hid_t group, int64_t row_count, Type type, Loading& loading) {
  const auto list = [&](const char* name, std::optional<Type> wanted) {
    if (checked(H5Lexists(group, name, H5P_DEFAULT)))
      return read_array(open_member(group, name), loading, false, wanted);
    return std::make_shared<Array>(wanted.value_or(type), Shape{0});
  };
  const ArrayPtr rows = list("ir", Type::I64);
  const ArrayPtr starts = list("jc", Type::I64);
  const ArrayPtr values = list("data", type == Type::Bool ? std::optional(type) : std::nullopt);
  return matlab_sparse(std::array{row_count, starts->count() - 1}, samples<int64_t>(*rows),
                       sparse_columns(samples<int64_t>(*starts), rows->count()), *values, loading);
}

Value read_empty(hid_t dataset, std::string_view matlab_class, Type type, Loading& loading) {
  const ArrayPtr list = read_array(dataset, loading, false, Type::I64);
  const std::span<const int64_t> extents = samples<int64_t>(*list);
  const int64_t count = matlab_count(extents);
  if (matlab_class == "struct")
    return matlab_structs(count, loading, [](int64_t) { return std::make_shared<Object>(); });
  if (count != 0) damaged_mat("an empty array has elements");
  if (matlab_class == "cell") return std::make_shared<Cell>();
  if (matlab_class == "char") return Value::of_string("");
  return matlab_array(loading.make_array(type, extents));
}

Value read_text(hid_t dataset, Loading& loading) {
  std::vector<int64_t> extents = extents_of(dataset);
  std::ranges::reverse(extents);
  const Type unit = H5Tget_size(Handle(H5Dget_type(dataset))) == 4 ? Type::U32 : Type::U16;
  return matlab_text(extents, raw_bytes(*read_array(dataset, loading, false, unit)), byte_size(unit),
                     loading);
}

Value read_value(const Handle& object, Loading& loading) {
  const std::string name = class_of(object);
  const auto* numeric = std::ranges::find(numeric_classes, name);
  const bool is_numeric = numeric != std::end(numeric_classes);
  constexpr std::string_view others[] = {"", "canonical empty", "cell", "char", "struct"};
  if (!is_numeric && std::ranges::count(others, name) == 0) refuse_matlab_object(name);
  const Type type = is_numeric ? static_cast<Type>(numeric - numeric_classes) : Type::F64;

  if (H5Iget_type(object) == H5I_GROUP) {
    const std::optional<int64_t> rows = number_attribute(object, "MATLAB_sparse");
    return rows ? read_sparse(object, *rows, type, loading) : read_structs(object, loading);
  }
  if (number_attribute(object, "MATLAB_empty").value_or(0)) return read_empty(object, name, type, loading);
  if (name == "char") return read_text(object, loading);
  if (name == "cell") {
    const std::vector<hobj_ref_t> items = references(object, loading);
    return matlab_cell(std::ssize(items), loading,
                       [&](int64_t i) { return follow(object, items[i], loading); });
  }
  return matlab_array(
      read_array(object, loading, true, type == Type::Bool ? std::optional(type) : std::nullopt));
}

Container list_variables(const InputFile& file, Loading& loading) {
  const Handle root = open_root(file);
  std::vector<std::string> names = member_names(root);
  // #refs# has the items of cells, and #subsystem# the state of objects.
  std::erase_if(names, [](const std::string& name) { return name.starts_with('#'); });
  return {variables_of(root, names, loading)};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const OpenContainer qc_open_mat_hdf5 = list_variables;

}  // namespace qc
