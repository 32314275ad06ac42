// NumPy's .npz files, which are zip archives of .npy files, through libzip.
#include <zip.h>

#include "runtime/io/file.h"
#include "runtime/io/npy.h"

namespace qc {
namespace {

constexpr std::string_view suffix = ".npy";

[[noreturn]] void damaged(std::string_view cause) {
  fail("the zip archive is damaged or truncated: {}", cause);
}

std::shared_ptr<zip_t> open_archive(const InputFile& file) {
  int code = 0;
  if (zip_t* archive = zip_open(file.path_to_open().c_str(), ZIP_RDONLY, &code))
    return {archive, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  damaged(cause);
}

Value read_member(zip_t* archive, const zip_stat_t& status, uint64_t archive_bytes, Loading& loading) {
  if (!std::string_view(status.name).ends_with(suffix)) throw Unheld("not a .npy file");
  if (status.encryption_method != ZIP_EM_NONE) throw Unheld("encrypted data");
  if (!zip_compression_method_supported(status.comp_method, 0))
    throw Unheld(fmt::format("compressed by zip's method {}, which libzip lacks", status.comp_method));
  if (status.comp_size > archive_bytes ||
      (status.comp_method == ZIP_CM_STORE && status.size > status.comp_size) ||
      (status.comp_method == ZIP_CM_DEFLATE && status.size > status.comp_size * max_deflate_ratio)) {
    damaged("a member claims more data than it has");
  }
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive, status.index, 0),
                                                                  zip_fclose);
  if (!member) damaged(zip_strerror(archive));
  const auto read_some = [&](void* target, size_t count) {
    const zip_int64_t done = zip_fread(member.get(), target, count);
    if (done < 0) damaged(zip_file_strerror(member.get()));
    return static_cast<size_t>(done);
  };
  const auto read = [&](void* target, size_t count) {
    if (read_some(target, count) != count) damaged("a member ends early");
  };
  Value value = read_npy(status.size, read, loading);
  // libzip compares the checksum when it meets the end.
  for (char unused[256]; read_some(unused, sizeof unused) > 0;) continue;
  return value;
}

Container list_variables(const InputFile& file, Loading& loading) {
  const std::shared_ptr<zip_t> archive = open_archive(file);
  Container container;
  bool has_array = false;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive.get(), index, 0, &status) != 0) damaged(zip_strerror(archive.get()));
    std::string_view name = status.name;
    // Folders, and what macOS adds when it packs one.
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    if (name.ends_with(suffix)) {
      name.remove_suffix(suffix.size());
      has_array = true;
    }
    container.variables.push_back({std::string(name), [archive, status, &file, &loading] {
                                     return read_member(archive.get(), status, file.size(), loading);
                                   }});
  }
  if (!has_array && !container.variables.empty())
    fail("it is a zip archive, but has no .npy files as an .npz has");
  return container;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const OpenContainer qc_open_npz = list_variables;

}  // namespace qc
