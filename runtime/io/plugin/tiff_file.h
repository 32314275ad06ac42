// The structure of a TIFF file: a chain of directories, each a list of tagged values.
//
// libtiff interprets a directory and decodes its data. Tags are also looked up here, because it cannot step
// through a chain cheaply, and because it drops much that stacks need: a second description, the strips of
// all but the first slice, and the digits of a resolution.
#pragma once

#include <tiffio.h>

#include <array>
#include <cerrno>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/io/file.h"

namespace qc {

constexpr uint32_t stk_planes_tag = 33629;  // MetaMorph's.
constexpr uint32_t lsm_info_tag = 34412;    // Zeiss's.

struct TiffFile {
  explicit TiffFile(const InputFile& input);

  uint64_t number(std::string_view bytes) const;
  size_t offset_bytes() const { return is_big ? 8 : 4; }

  const InputFile& input;
  bool is_big_endian = false;
  bool is_big = false;
  bool is_lsm = false;
  uint64_t first_directory = 0;
};

class TiffDirectory {
 public:
  TiffDirectory(const TiffFile& file, uint64_t offset);
  TiffDirectory(const TiffDirectory&) = delete;

  // Of values: 0 if the tag is absent.
  uint64_t count(uint32_t tag) const;
  // A fraction gives two.
  std::vector<uint64_t> numbers(uint32_t tag) const;
  uint64_t number(uint32_t tag, uint64_t fallback = 0) const;
  std::string bytes(uint32_t tag) const;
  // Of values that do not fit their entry.
  uint64_t offset_of_values(uint32_t tag) const;
  std::vector<std::string> descriptions() const;

  // Equal for pages that can be stacked.
  using Form = std::array<uint64_t, 7>;
  Form form() const;

  // As stored, but for a known fault of its writer.
  std::string_view contents() const { return contents_; }

  const TiffFile& file;
  const uint64_t offset;
  uint64_t next = 0;

 private:
  std::string_view find(uint32_t tag, std::string_view after = {}) const;
  std::string values(std::string_view entry) const;

  std::string contents_;
  std::string_view entries_;
};

// Calls `visit` with each directory of the chain, until it returns false.
void walk_directories(const TiffFile& file, const std::function<bool(const TiffDirectory&)>& visit);

// The same for the pages, of which there is at least one. Masks and thumbnails are none.
void walk_pages(const TiffFile& file, const std::function<bool(const TiffDirectory&)>& visit);

// libtiff, whose complaints become Errors instead of lines on stderr.
class Libtiff {
 public:
  // To read this directory, which must outlive it.
  explicit Libtiff(const TiffDirectory& directory);
  Libtiff(const OutputFile& file, bool is_big);
  Libtiff(const Libtiff&) = delete;

  TIFF* get() const { return tiff_.get(); }

  template <class T>
  T field(uint32_t tag, T fallback = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &fallback);
    return fallback;
  }

  // Runs a call of libtiff, and throws when it returns false or reports an error or missing data.
  template <class Call>
  void check(Call call) {
    complaint_.clear();
    errno = 0;
    if (!call() || !complaint_.empty()) raise();
  }

 private:
  struct Callbacks;

  [[noreturn]] void raise() const;

  const TiffDirectory* directory_ = nullptr;
  uint64_t position_ = 0;
  std::string complaint_;
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace qc
