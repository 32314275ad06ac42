#include "runtime/io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <utility>

#include "compiler/support/error.h"
#include "compiler/support/spelling.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

// Stops an endless source such as /dev/zero. A regular file may be of any size.
constexpr size_t max_stream_bytes = size_t{1} << 30;
// So that Ctrl-C is in time to remove a temporary file.
constexpr size_t bytes_between_polls = size_t{4} << 20;

template <class Result>
Result checked(Result result) {
  if (result < 0) throw Error(std::strerror(errno));
  return result;
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(checked(open(path.c_str(), flags | O_CLOEXEC, 0666))) {}
  // A file in memory, which stands in for a pipe or device where a format has to seek.
  Descriptor() : number_(checked(memfd_create("qc", MFD_CLOEXEC))) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  // Network file systems report a full disk only here.
  void close() { checked(::close(release())); }

 private:
  int number_;
};

// Repeats a read or write that a signal broke off, unless it was Ctrl-C.
template <class Transfer>
size_t transfer(Transfer attempt) {
  for (;;) {
    poll_interrupt();
    const ssize_t count = attempt();
    if (count >= 0 || errno != EINTR) return checked(count);
  }
}

struct stat status_of(int descriptor) {
  struct stat status {};
  checked(fstat(descriptor, &status));
  return status;
}

fs::path path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

std::string read_all(const Descriptor& file) {
  const struct stat status = status_of(file.number());
  std::string bytes(status.st_size + 4096, '\0');
  size_t used = 0;
  while (const size_t count =
             transfer([&] { return read(file.number(), &bytes[used], bytes.size() - used); })) {
    used += count;
    if (used < bytes.size()) continue;
    if (!S_ISREG(status.st_mode) && used >= max_stream_bytes) {
      fail("the limit for a pipe or device is {} GiB", max_stream_bytes >> 30);
    }
    bytes.resize(2 * used);
  }
  bytes.resize(used);
  return bytes;
}

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), bytes_between_polls);
    bytes.remove_prefix(transfer([&] { return write(descriptor, bytes.data(), count); }));
  }
}

int open_seekable(const fs::path& path) {
  Descriptor file(path, O_RDONLY);
  if (S_ISREG(status_of(file.number()).st_mode)) return file.release();
  Descriptor copy;
  write_all(copy.number(), read_all(file));
  checked(lseek(copy.number(), 0, SEEK_SET));
  return copy.release();
}

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  std::error_code is_no_link;
  for (fs::path next; next = fs::read_symlink(path, is_no_link), !is_no_link;)
    path = path.parent_path() / next;
  return path;
}

using Fill = std::function<void(const OutputFile&)>;

void replace(const fs::path& path, const Fill& fill, const struct stat* old) {
  const fs::path target = follow_links(path);
  std::random_device random;
  const fs::path temporary = target.parent_path() / fmt::format(".qc-{:08x}{:08x}.tmp", random(), random());
  Descriptor file(temporary, O_RDWR | O_CREAT | O_EXCL);
  try {
    if (old) {
      // Only root may give a file away, and some file systems have no permissions.
      std::ignore = fchown(file.number(), geteuid() == 0 ? old->st_uid : -1, old->st_gid);
      fchmod(file.number(), old->st_mode & 0777);
    }
    fill({path, file.number(), temporary});
    file.close();
    checked(rename(temporary.c_str(), target.c_str()));
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void write_in_place(const fs::path& path, const Fill& fill, int descriptor) {
  const Descriptor whole;
  fill({path, whole.number(), path_of(whole.number())});
  checked(lseek(whole.number(), 0, SEEK_SET));
  std::string part(bytes_between_polls, '\0');
  while (const size_t count = transfer([&] { return read(whole.number(), part.data(), part.size()); }))
    write_all(descriptor, {part.data(), count});
}

void write_anywhere(const fs::path& path, const Fill& fill) {
  struct stat old {};
  if (stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) checked(-1);
    return replace(path, fill, nullptr);
  }
  // /dev/stdout may lead to a regular file, whose other output must survive and stay in order.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (fstat(stream, &open) == 0 && open.st_dev == old.st_dev && open.st_ino == old.st_ino) {
      checked(std::fflush(stdout));
      return write_in_place(path, fill, stream);
    }
  }
  if (!S_ISREG(old.st_mode)) {
    Descriptor file(path, O_WRONLY);
    write_in_place(path, fill, file.number());
    return file.close();
  }
  checked(access(path.c_str(), W_OK));
  replace(path, fill, &old);
}

}  // namespace

std::string read_file(const fs::path& path) {
  return about_file("read", path, [&] { return read_all(Descriptor(path, O_RDONLY)); });
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_file_with(path, [&](const OutputFile& file) { file.write(bytes); });
}

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(open_seekable(path_)), size_(status_of(descriptor_).st_size) {}

InputFile::~InputFile() { close(descriptor_); }

fs::path InputFile::path_to_open() const { return path_of(descriptor_); }

std::string InputFile::head(size_t count) const { return read(0, std::min<uint64_t>(count, size_)); }

void InputFile::require(uint64_t offset, uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    fail("the file is truncated: it has {} bytes, but {} are needed from byte {} on", size_, count, offset);
  }
}

void InputFile::read(uint64_t offset, void* target, size_t count) const {
  require(offset, count);
  for (size_t done = 0; done < count;) {
    const size_t part = transfer([&] {
      return pread(descriptor_, static_cast<char*>(target) + done, count - done,
                   static_cast<off_t>(offset + done));
    });
    if (part == 0) fail("the file became shorter while it was read");
    done += part;
  }
}

std::string InputFile::read(uint64_t offset, size_t count) const {
  require(offset, count);
  std::string bytes(count, '\0');
  read(offset, bytes.data(), count);
  return bytes;
}

void OutputFile::write(std::string_view bytes) const { write_all(descriptor, bytes); }

void write_file_with(const fs::path& path, const Fill& fill) {
  about_file("write", path, [&] { write_anywhere(path, fill); });
}

void refuse_placeholder(std::string_view head) {
  if (head.empty()) fail("the file is empty");
  if (head.starts_with("version https://git-lfs"))
    fail("it is a Git LFS pointer: fetch the file with `git lfs pull`");
}

std::string lower_case_extension(const fs::path& path) { return lower_case(path.extension()); }

}  // namespace qc
