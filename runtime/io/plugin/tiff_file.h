#pragma once

#include <tiffio.h>

#include <memory>
#include <string>
#include <string_view>

namespace qc {

// A TIFF in memory, open in libtiff, whose complaints become Errors instead of lines on stderr.
class TiffFile {
 public:
  // `mode` is TIFFOpen's. For writing, `contents` is empty.
  TiffFile(std::string_view contents, const char* mode);
  TiffFile(const TiffFile&) = delete;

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
    if (!call() || !complaint_.empty()) raise();
  }
  [[noreturn]] void raise() const;

  std::string finish_writing();

 private:
  struct Callbacks;

  std::string_view contents_;
  std::string written_;
  uint64_t position_ = 0;
  std::string complaint_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace qc
