#include "runtime/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "compiler/support/error.h"
#include "runtime/core/console.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

// Stops an endless source such as /dev/zero. A regular file may be of any size.
constexpr size_t max_stream_bytes = size_t{1} << 30;
constexpr size_t bytes_between_polls = size_t{4}
                                       << 20;  // So that Ctrl-C is in time to remove a temporary file.

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(checked(open(path.c_str(), flags | O_CLOEXEC, 0666))) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }
  // Network file systems report a full disk only here.
  void close() { checked(::close(std::exchange(number_, -1))); }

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

std::string read_all(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  struct stat status {};
  checked(fstat(file.number(), &status));
  std::string bytes(status.st_size + 4096, '\0');
  size_t used = 0;
  while (const size_t count =
             transfer([&] { return read(file.number(), &bytes[used], bytes.size() - used); })) {
    used += count;
    if (used < bytes.size()) continue;
    if (!S_ISREG(status.st_mode) && used >= max_stream_bytes) {
      fail("cannot read \"{}\": the limit for a pipe or device is {} GiB", path.string(),
           max_stream_bytes >> 30);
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

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void replace(const fs::path& target, std::string_view bytes, const struct stat* old) {
  std::random_device random;
  const fs::path temporary = target.parent_path() / fmt::format(".qc-{:08x}{:08x}.tmp", random(), random());
  Descriptor file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  try {
    if (old) {
      // Only root may give a file away, and some file systems have no permissions.
      std::ignore = fchown(file.number(), geteuid() == 0 ? old->st_uid : -1, old->st_gid);
      fchmod(file.number(), old->st_mode & 0777);
    }
    write_all(file.number(), bytes);
    file.close();
    fs::rename(temporary, target);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

void write_anywhere(const fs::path& path, std::string_view bytes) {
  struct stat old {};
  if (stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) checked(-1);
    return replace(follow_links(path), bytes, nullptr);
  }
  // /dev/stdout may lead to a regular file, whose other output must survive and stay in order.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (fstat(stream, &open) == 0 && open.st_dev == old.st_dev && open.st_ino == old.st_ino) {
      checked(std::fflush(stdout));
      return write_all(stream, bytes);
    }
  }
  if (!S_ISREG(old.st_mode)) {
    Descriptor file(path, O_WRONLY);
    write_all(file.number(), bytes);
    return file.close();
  }
  checked(access(path.c_str(), W_OK));
  replace(follow_links(path), bytes, &old);
}

}  // namespace

std::string read_file(const fs::path& path) {
  try {
    return read_all(path);
  } catch (const std::system_error& error) {
    fail("cannot read \"{}\": {}", path.string(), error.code().message());
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  try {
    write_anywhere(path, bytes);
  } catch (const std::system_error& error) {
    fail("cannot write \"{}\": {}", path.string(), error.code().message());
  }
}

std::string lower_case_extension(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return extension;
}

}  // namespace qc
