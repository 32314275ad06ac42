// Files in and out. Failures throw an Error that names the file and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/support/error.h"

namespace qc {

constexpr std::string_view gzip_signature = "\x1F\x8B\x08";
// Deflated data unpack to at most so many times their size, which exposes a header that claims too much.
constexpr uint64_t max_deflate_ratio = 1032;

// What the user is warned of, where a reader has had to choose or to leave something out.
struct Doubt {
  std::string cause;
  std::string fix;
};
using Doubts = std::vector<Doubt>;

std::string read_file(const std::filesystem::path& path);

// Writes a temporary file and renames it, so that a reader or a failure sees the old contents or the new,
// never a part. A symbolic link is followed and permissions are kept. Pipes and devices are written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// A file that is read in parts. A pipe or device is read to its end first. Errors give the cause alone: see
// about_file.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  ~InputFile();

  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const { return size_; }
  // For libraries. The descriptor can seek, and stays ours to close. The other opens the same bytes anew.
  int descriptor() const { return descriptor_; }
  std::filesystem::path path_to_open() const;

  // The first `count` bytes, or all of a shorter file.
  std::string head(size_t count) const;
  // An Error if the file ends before these bytes do. Threads may read at the same time.
  void require(uint64_t offset, uint64_t count) const;
  void read(uint64_t offset, void* target, size_t count) const;
  std::string read(uint64_t offset, size_t count) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  uint64_t size_;
};

// An empty file that can seek and be read back, and that will take the place of `path`.
struct OutputFile {
  std::filesystem::path path;
  // For libraries. One that closes its descriptor needs a dup().
  int descriptor;
  std::filesystem::path path_to_open;

  // At the descriptor's position.
  void write(std::string_view bytes) const;
};

// As write_file, for contents that `fill` writes in parts. Its Errors give the cause alone, and get the name.
void write_file_with(const std::filesystem::path& path, const std::function<void(const OutputFile&)>& fill);

// Runs `action`, and puts 'cannot VERB "PATH": ' before the message of an Error that it throws.
template <class Action>
auto about_file(std::string_view verb, const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (Error& error) {
    error.first().message = fmt::format("cannot {} \"{}\": {}", verb, path.string(), error.what());
    throw;
  }
}

// An Error for what has no format's signature because it is empty, or stands in for a file of Git LFS.
void refuse_placeholder(std::string_view head);

// ".png" for "A.PNG".
std::string lower_case_extension(const std::filesystem::path& path);

}  // namespace qc
