#include "runtime/io/data_file.h"

#include <utility>

#include "runtime/core/shared_library.h"
#include "runtime/io/file.h"
#include "runtime/io/matlab.h"
#include "runtime/io/npy.h"

namespace qc {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1A\n";

// The signature may follow a block of the user's, of 512 bytes or a higher power of two.
bool is_hdf5(const InputFile& file) {
  for (uint64_t at = 0; at + hdf5_signature.size() <= file.size(); at = at ? 2 * at : 512) {
    if (file.read(at, hdf5_signature.size()) == hdf5_signature) return true;
  }
  return false;
}

// The module that reads a format with named variables, and its OpenContainer.
std::pair<const char*, const char*> reader_for(const InputFile& file) {
  const std::string head = file.head(mat_header_bytes);
  // A .mat header ends with its version and two letters, in the file's byte order.
  const auto has_version = [&](std::string_view little, std::string_view big) {
    return head.size() == mat_header_bytes && (head.ends_with(little) || head.ends_with(big));
  };
  refuse_placeholder(head);
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return {"npz", "qc_open_npz"};
  if (has_version("\0\2IM"sv, "\2\0MI"sv)) return {"hdf5", "qc_open_mat_hdf5"};
  if (has_version("\0\1IM"sv, "\1\0MI"sv)) return {"mat", "qc_open_mat"};
  if (is_hdf5(file)) return {"hdf5", "qc_open_hdf5"};
  if (head.starts_with("# Created by Octave") || head.starts_with("Octave-1"))
    fail("it is in Octave's own format: write it with `save -v7`");
  // Version 4 has no signature, but starts with a small 32-bit number.
  if (head.starts_with("MATLAB") || head.find('\0') < 4) return {"mat", "qc_open_mat"};
  fail("{}", unknown_data_format);
}

Value read_lone_array(const InputFile& file, Loading& loading) {
  uint64_t offset = 0;
  const auto read = [&](void* target, size_t count) {
    file.read(std::exchange(offset, offset + count), target, count);
  };
  try {
    return read_npy(file.size(), read, loading);
  } catch (const Unheld& unheld) {
    fail("qc cannot hold its array ({})", unheld.what());
  }
}

}  // namespace

Loaded load_value(const std::filesystem::path& path, const std::string& variable) {
  return about_file("read", path, [&]() -> Loaded {
    Loading loading(path.filename());
    const InputFile file(path);
    if (file.head(npy_signature.size()) == npy_signature) {
      if (!variable.empty()) fail("a .npy file has no named variables");
      return {read_lone_array(file, loading)};
    }
    const auto [module, function] = reader_for(file);
    const OpenContainer open = *SharedLibrary::plugin(module).get<const OpenContainer>(function);
    Value value = loading.pick(open(file, loading), variable);
    return {std::move(value), loading.left_out()};
  });
}

void save_value(const std::filesystem::path& path, const Value& value) {
  write_file_with(path, [&](const OutputFile& file) {
    const std::string extension = lower_case_extension(path);
    if (extension == ".npy") return write_npy(value, [&](std::string_view bytes) { file.write(bytes); });
    if (extension != ".mat") fail("the extension must be .npy or .mat");
    const EncodeMat encode = *SharedLibrary::plugin("matio").get<const EncodeMat>("qc_encode_mat");
    file.write(encode(value));
  });
}

}  // namespace qc
