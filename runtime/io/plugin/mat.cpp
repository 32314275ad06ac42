#include "runtime/io/plugin/mat.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "runtime/io/file.h"
#include "runtime/io/plugin/mat_variable.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

constexpr size_t header_size = 128;
constexpr const char* plain_header = "MATLAB 5.0 MAT-file, written by qc";
// Lets an object with one field come back as an object.
constexpr const char* object_header = "MATLAB 5.0 MAT-file, written by qc from an object";

// matio has one log for the process, and reports some failures only there.
std::mutex matio_mutex;
std::string complaint;

void on_log(int level, char* message) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL && complaint.empty()) complaint = message;
}

void check(bool succeeded) {
  if (succeeded && complaint.empty()) return;
  fail("the .mat file is damaged or of an unsupported kind{}{}", complaint.empty() ? "" : ": ", complaint);
}

std::unique_lock<std::mutex> take_matio() {
  std::unique_lock lock(matio_mutex);
  complaint.clear();
  Mat_LogInitFunc("qc", on_log);
  return lock;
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

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;

bool inflates(std::string_view packed) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream.avail_in = packed.size();
  Bytef discarded[1 << 16];
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = discarded;
    stream.avail_out = sizeof discarded;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

// In version 5, matio takes a truncated file for a shorter one, and does not read as far as the checksums.
void check_intact(std::string_view file) {
  const std::string_view header = ByteReader(file).take(header_size);
  ByteReader reader(file.substr(header_size),
                    header.ends_with("IM") ? std::endian::little : std::endian::big);
  while (reader.rest().find_first_not_of('\0') != file.npos) {
    const uint32_t kind = reader.number(4);
    const std::string_view element = reader.take(reader.number(4));
    check(kind != MAT_T_COMPRESSED || inflates(element));
  }
}

std::string variable_names(mat_t* mat) {
  std::string names;
  Mat_Rewind(mat);
  while (const MatVariable variable{Mat_VarReadNextInfo(mat), Mat_VarFree}) {
    if (variable->name) names.append(names.empty() ? "" : ", ").append(variable->name);
  }
  return names.empty() ? "none" : names;
}

Value read_named(mat_t* mat, const std::string& name) {
  const MatVariable variable(Mat_VarRead(mat, name.c_str()), Mat_VarFree);
  check(true);
  if (!variable) fail("it has no variable {}; it has {}", name, variable_names(mat));
  return from_matlab(*variable);
}

Value decode(const std::filesystem::path& path, std::string_view file, const std::string& name) {
  if (!is_regular_file(path)) fail("a .mat file cannot come from a pipe");
  const auto lock = take_matio();
  const MatFile mat(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  check(mat != nullptr);
  if (Mat_GetVersion(mat.get()) == MAT_FT_MAT5) check_intact(file);
  if (!name.empty()) return read_named(mat.get(), name);

  auto object = std::make_shared<Object>();
  while (const MatVariable variable{Mat_VarReadNext(mat.get()), Mat_VarFree}) {
    check(true);
    if (variable->name && *variable->name) object->fields[variable->name] = from_matlab(*variable);
  }
  check(!object->fields.empty() || file.size() == header_size);
  if (object->fields.size() == 1 && !file.starts_with(object_header)) return object->fields.begin()->second;
  return object;
}

std::string encode(const Value& value) {
  const auto lock = take_matio();
  const MemoryFile memory;
  MatFile mat(
      Mat_CreateVer(memory.path().c_str(), value.object() ? object_header : plain_header, MAT_FT_MAT5),
      Mat_Close);
  check(mat != nullptr);
  Object single;
  single.fields["x"] = value;
  for (const auto& [name, field] : (value.object() ? *value.object() : single).fields) {
    errno = 0;
    const int status = Mat_VarWrite(mat.get(), to_matlab(name, field).get(), MAT_COMPRESSION_NONE);
    if (errno == EFBIG || errno == ENOSPC) throw Error(std::strerror(errno));
    check(status == 0);
  }
  check(Mat_Close(mat.release()) == 0);
  return read_file(memory.path());
}

}  // namespace

const MatCodec qc_mat_codec{decode, encode};

}  // namespace qc
