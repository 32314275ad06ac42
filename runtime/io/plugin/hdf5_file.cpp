#include "runtime/io/plugin/hdf5_file.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/io/file.h"
#include "runtime/io/samples.h"

namespace qc::hdf5 {
namespace {

constexpr size_t max_name_bytes = 4096;

[[noreturn]] void claims_too_much() {
  fail("the HDF5 file is damaged: a dataset claims more data than it has");
}

std::string member_name(hid_t type, unsigned index) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type, index), H5free_memory);
  if (!name) report_failure();
  return name.get();
}

bool has_members(hid_t type, const char* first, const char* second) {
  return H5Tget_nmembers(type) == 2 && strcasecmp(member_name(type, 0).c_str(), first) == 0 &&
         strcasecmp(member_name(type, 1).c_str(), second) == 0;
}

Type element_type(hid_t stored) {
  const size_t size = H5Tget_size(stored);
  switch (H5Tget_class(stored)) {
    case H5T_INTEGER: {
      const bool is_signed = H5Tget_sign(stored) == H5T_SGN_2;
      if (size == 1) return is_signed ? Type::I8 : Type::U8;
      if (size == 2) return is_signed ? Type::I16 : Type::U16;
      if (size <= 4) return is_signed ? Type::I32 : Type::U32;
      if (size <= 8) return is_signed ? Type::I64 : Type::U64;
      break;
    }
    case H5T_FLOAT:
      if (size <= 8) return size <= 4 ? Type::F32 : Type::F64;
      break;
    case H5T_BITFIELD:  // PyTables keeps its booleans so.
      if (size == 1) return Type::U8;
      throw Unheld("bit fields");
    case H5T_ENUM:
      return has_members(stored, "false", "true") ? Type::Bool : element_type(Handle(H5Tget_super(stored)));
    case H5T_COMPOUND:
      if (has_members(stored, "r", "i") || has_members(stored, "re", "im") ||
          has_members(stored, "real", "imag")) {
        const Type part = element_type(Handle(H5Tget_member_type(stored, 0)));
        return complex_type(part == Type::F32 ? part : Type::F64);
      }
      throw Unheld("records with named fields");
    case H5T_REFERENCE: throw Unheld("references");
    case H5T_VLEN: throw Unheld("lists of varying length");
    case H5T_ARRAY: throw Unheld("elements that are arrays");
    default: throw Unheld("elements that are not numbers");
  }
  throw Unheld(fmt::format("numbers of {} bits", 8 * size));
}

// What the library is to convert the stored elements to.
Handle memory_type(Type type, hid_t stored) {
  // In the order of Type.
  const hid_t natives[] = {H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16,
                           H5T_NATIVE_UINT16, H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64,
                           H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  const hid_t part = natives[static_cast<int>(real_type(type))];
  if (!is_complex(type)) return Handle(H5Tcopy(H5Tget_class(stored) == H5T_BITFIELD ? H5T_NATIVE_B8 : part));
  Handle pair(H5Tcreate(H5T_COMPOUND, byte_size(type)));
  for (const unsigned i : {0, 1})
    checked(H5Tinsert(pair, member_name(stored, i).c_str(), i * H5Tget_size(part), part));
  return pair;
}

void require_filters(hid_t properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    char name[64] = "";
    const H5Z_filter_t filter =
        checked(H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, sizeof name, name, nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    const std::string_view short_name(name, std::strcspn(name, ";"));
    throw Unheld(fmt::format("compressed by filter {}{}{}, which HDF5 lacks here", filter, *name ? ", " : "",
                             short_name));
  }
}

// The library gives the fill value for the parts of a virtual dataset whose source is missing.
void require_sources(hid_t dataset, hid_t properties) {
  char own_name[max_name_bytes] = "";
  checked(H5Fget_name(dataset, own_name, sizeof own_name));
  const std::filesystem::path folder = std::filesystem::path(own_name).parent_path();
  size_t count = 0;
  checked(H5Pget_virtual_count(properties, &count));
  for (size_t i = 0; i < count; ++i) {
    char name[max_name_bytes] = "";
    checked(H5Pget_virtual_filename(properties, i, name, sizeof name));
    const std::filesystem::path source = name;
    std::error_code unused;
    // "." is the file itself, and % makes a pattern.
    if (std::strchr(name, '%') || exists(source, unused) || exists(folder / source, unused) ||
        exists(folder / source.filename(), unused))
      continue;
    throw Unheld(fmt::format("a virtual dataset whose source {} is missing", name));
  }
}

// Checks what can be known before memory is taken. Gives the shape of the chunks, if there are any.
Shape check_storage(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = checked(H5Pget_layout(properties));
  if (layout == H5D_VIRTUAL) {
    require_sources(dataset, properties);
  } else if (layout == H5D_CHUNKED) {
    require_filters(properties);
    hsize_t extents[H5S_MAX_RANK];
    const int rank = checked(H5Pget_chunk(properties, H5S_MAX_RANK, extents));
    return Shape(std::vector<int64_t>(extents, extents + std::min(rank, max_rank)));
  } else if (const hsize_t stored = H5Dget_storage_size(dataset); stored > 0) {
    const hsize_t count = checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))));
    const Handle type(H5Dget_type(dataset));
    // The size of a string of varying length is that of a pointer, which is less than it takes in the file.
    if (count > stored / H5Tget_size(type)) claims_too_much();
  }
  return {};
}

Value read_strings(hid_t dataset, hid_t stored, Loading& loading) {
  check_storage(dataset);
  const Handle space(H5Dget_space(dataset));
  const size_t count = checked(H5Sget_simple_extent_npoints(space));
  const size_t size = H5Tget_size(stored);
  loading.require_memory(static_cast<double>(count) *
                         static_cast<double>(size + sizeof(Value) + sizeof(std::string)));
  auto cell = std::make_shared<Cell>();
  if (checked(H5Tis_variable_str(stored))) {
    std::vector<char*> texts(count);
    if (count > 0)
      checked(H5Dread(dataset, stored, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(texts.data())));
    for (char* text : texts) {
      cell->items.push_back(Value::of_string(text ? text : ""));
      H5free_memory(text);
    }
  } else {
    std::string texts(count * size, '\0');
    checked(H5Dread(dataset, stored, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts.data()));
    const H5T_str_t padding = H5Tget_strpad(stored);
    for (size_t i = 0; i < count; ++i) {
      std::string text =
          texts.substr(i * size, padding == H5T_STR_NULLTERM ? strnlen(&texts[i * size], size) : size);
      text.erase(text.find_last_not_of(padding == H5T_STR_SPACEPAD ? ' ' : '\0') + 1);
      cell->items.push_back(Value::of_string(std::move(text)));
    }
  }
  return H5Sget_simple_extent_type(space) == H5S_SCALAR ? cell->items.at(0) : cell;
}

void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

// The library forgets it at its next call.
std::string last_cause() {
  std::string cause;
  const auto keep_deepest = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &cause);
  H5Eclear2(H5E_DEFAULT);
  return cause;
}

[[noreturn]] void fail_because(const std::string& cause) {
  if (cause.starts_with("unable to lock")) fail("another program has the HDF5 file open for writing");
  fail("the HDF5 file is damaged, or too new for this library: {}", cause);
}

}  // namespace

void report_failure() { fail_because(last_cause()); }

Handle open_root(const InputFile& file) {
  if (!is_regular_file(file.path())) fail("an HDF5 file cannot come from a pipe");
  silence();
  // The setting is a thread's own, and after a damaged file the library also complains on the one that exits.
  [[maybe_unused]] static const int registered = std::atexit(silence);
  // By its own name, since links to other files are relative to that.
  return Handle(
      H5Gopen2(Handle(H5Fopen(file.path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), "/", H5P_DEFAULT));
}

std::vector<std::string> member_names(hid_t group) {
  unsigned order = 0;
  checked(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  checked(H5Literate(group, order & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                     nullptr, add, &names));
  return names;
}

Handle open_member(hid_t group, const std::string& name) {
  H5L_info_t link;
  checked(H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT));
  const hid_t member = H5Oopen(group, name.c_str(), H5P_DEFAULT);
  if (member >= 0) return Handle(member);
  const std::string cause = last_cause();
  if (cause.starts_with("bad version number"))
    throw Unheld("damaged, or in a form too new for this HDF5 library");
  if (link.type == H5L_TYPE_HARD) fail_because(cause);
  std::string value(link.u.val_size, '\0');
  checked(H5Lget_val(group, name.c_str(), value.data(), value.size(), H5P_DEFAULT));
  const char* target = value.c_str();
  const char* file = "this file";
  if (link.type == H5L_TYPE_EXTERNAL)
    checked(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &target));
  throw Unheld(fmt::format("a link to {} in {}, which cannot be opened", target, file));
}

std::vector<int64_t> extents_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  hsize_t extents[H5S_MAX_RANK];
  hsize_t limits[H5S_MAX_RANK];
  const int rank = checked(H5Sget_simple_extent_dims(space, extents, limits));
  if (!std::equal(extents, extents + rank, limits, std::less_equal())) claims_too_much();
  return {extents, extents + rank};
}

ArrayPtr read_array(hid_t dataset, Loading& loading, bool is_column_major, std::optional<Type> wanted) {
  const Handle stored(H5Dget_type(dataset));
  const Type own_type = element_type(stored);
  const Layout layout{.is_column_major = is_column_major, .chunk = check_storage(dataset)};
  std::vector<int64_t> extents = extents_of(dataset);
  if (is_column_major) std::ranges::reverse(extents);
  ArrayPtr array = loading.make_array(wanted.value_or(own_type), extents);
  // The library would convert halves bit by bit.
  const bool is_half = array->type() == Type::F32 && H5Tget_size(stored) == 2 && H5Tget_ebias(stored) == 15;
  const Handle in_memory = is_half ? stored : memory_type(array->type(), stored);
  const Handle space(H5Dget_space(dataset));
  const bool may_have_gaps = H5Dget_offset(dataset) == HADDR_UNDEF || H5Dget_storage_size(dataset) == 0;
  loading.fill(*array, layout, [&](std::span<const int64_t> start, Array& block) {
    const std::vector<hsize_t> first(start.begin(), start.end());
    const std::vector<hsize_t> counts(block.shape().extents.begin(), block.shape().extents.end());
    if (!extents.empty())
      checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, counts.data(), nullptr));
    const Handle block_space(H5Screate_simple(block.rank(), counts.data(), nullptr));
    Array halves(Type::U16, block.shape());
    Array& target = is_half ? halves : block;
    // Without a fill value, the library leaves alone what was never written.
    if (may_have_gaps) std::memset(target.write(), 0, target.bytes());
    checked(H5Dread(dataset, in_memory, block_space, space, H5P_DEFAULT, target.write()));
    if (!is_half) return;
    if (H5Tget_order(stored) == H5T_ORDER_BE) swap_bytes(halves);
    widen_halves(samples<uint16_t>(halves), writable_samples<float>(block).data());
  });
  return array;
}

Value read_dataset(hid_t dataset, Loading& loading) {
  const Handle stored(H5Dget_type(dataset));
  if (H5Tget_class(stored) == H5T_STRING) return read_strings(dataset, stored, loading);
  const ArrayPtr array = read_array(dataset, loading);
  return extents_of(dataset).empty() ? Value(array->get(0)) : array;
}

}  // namespace qc::hdf5
