#include "runtime/io/plugin/mat.h"

#include <sys/mman.h>
#include <unistd.h>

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

// matio takes only paths and does not check its writes, so it works on a file in memory.
class Session {
 public:
  Session() : descriptor_(memfd_create("qc.mat", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error(std::strerror(errno));
    complaint.clear();
    Mat_LogInitFunc("qc", on_log);
  }
  Session(const Session&) = delete;
  ~Session() { close(descriptor_); }

  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  void fill(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      if (count < 0) throw Error(std::strerror(errno));
      bytes.remove_prefix(count);
    }
  }

 private:
  std::lock_guard<std::mutex> lock_{matio_mutex};
  int descriptor_;
};

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;

// matio takes a truncated file of version 5 for a shorter one.
void check_complete(std::string_view file) {
  const std::string_view header = ByteReader(file).take(header_size);
  ByteReader reader(file.substr(header_size),
                    header.ends_with("IM") ? std::endian::little : std::endian::big);
  while (reader.rest().find_first_not_of('\0') != file.npos) {
    reader.take(4);
    reader.take(reader.number(4));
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

Value decode(std::string_view file, const std::string& name) {
  const Session session;
  session.fill(file);
  const MatFile mat(Mat_Open(session.path().c_str(), MAT_ACC_RDONLY), Mat_Close);
  check(mat != nullptr);
  if (Mat_GetVersion(mat.get()) == MAT_FT_MAT5) check_complete(file);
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
  const Session session;
  MatFile mat(
      Mat_CreateVer(session.path().c_str(), value.object() ? object_header : plain_header, MAT_FT_MAT5),
      Mat_Close);
  check(mat != nullptr);
  const Object single{{{"x", value}}};
  for (const auto& [name, field] : (value.object() ? *value.object() : single).fields) {
    errno = 0;
    const int status = Mat_VarWrite(mat.get(), to_matlab(name, field).get(), MAT_COMPRESSION_NONE);
    if (errno == EFBIG || errno == ENOSPC) throw Error(std::strerror(errno));
    check(status == 0);
  }
  check(Mat_Close(mat.release()) == 0);
  return read_file(session.path());
}

}  // namespace

const MatCodec qc_mat_codec{decode, encode};

}  // namespace qc
