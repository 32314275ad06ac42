#include "runtime/io/data_file.h"

#include "runtime/core/shared_library.h"
#include "runtime/io/file.h"
#include "runtime/io/npy.h"
#include "runtime/io/plugin/mat.h"

namespace qc {
namespace {

const MatCodec& mat_codec() {
  static const SharedLibrary plugin = SharedLibrary::plugin("mat");
  return *plugin.get<const MatCodec>("qc_mat_codec");
}

Value decode(const std::filesystem::path& path, std::string_view file, const std::string& variable) {
  if (file.starts_with(npy_signature)) {
    if (!variable.empty()) fail("a .npy file has no named variables");
    return decode_npy(file);
  }
  if (file.empty()) fail("the file is empty");
  if (file.starts_with("PK"))
    fail("it is a zip archive, such as .npz: unzip it and load the .npy files inside");
  if (file.starts_with("# Created by Octave") || file.starts_with("Octave-1")) {
    fail("it is in Octave's own format: write it with `save -v7`");
  }
  // Version 4 has no signature, but starts with a small 32-bit number.
  if (file.starts_with("MATLAB") || file.substr(0, 128).ends_with("IM") ||
      file.substr(0, 4).find('\0') != file.npos) {
    return mat_codec().decode(path, file, variable);
  }
  fail("it is not a .npy or .mat file; for text use csvread, and for images imread");
}

std::string encode(const std::string& extension, const Value& value) {
  if (extension == ".npy") return encode_npy(value);
  if (extension == ".mat") return mat_codec().encode(value);
  fail("the extension must be .npy or .mat");
}

}  // namespace

Value load_value(const std::filesystem::path& path, const std::string& variable) {
  const std::string file = read_file(path);
  return about_file("read", path, [&] { return decode(path, file, variable); });
}

void save_value(const std::filesystem::path& path, const Value& value) {
  write_file(path, about_file("write", path, [&] { return encode(lower_case_extension(path), value); }));
}

}  // namespace qc
