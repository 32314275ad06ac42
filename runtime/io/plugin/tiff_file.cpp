#include "runtime/io/plugin/tiff_file.h"

#include <algorithm>
#include <cstdio>

#include "compiler/support/error.h"

namespace qc {

struct TiffFile::Callbacks {
  static TiffFile& self(thandle_t handle) { return *static_cast<TiffFile*>(handle); }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t count) {
    TiffFile& file = self(handle);
    if (file.position_ >= file.contents_.size()) return 0;
    const size_t copied = file.contents_.copy(static_cast<char*>(target), count, file.position_);
    file.position_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static tmsize_t write(thandle_t handle, void* source, tmsize_t count) {
    TiffFile& file = self(handle);
    file.written_.resize(std::max<size_t>(file.written_.size(), file.position_ + count));
    std::copy_n(static_cast<const char*>(source), count, &file.written_[file.position_]);
    file.contents_ = file.written_;
    file.position_ += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    TiffFile& file = self(handle);
    return file.position_ = offset + (origin == SEEK_CUR   ? file.position_
                                      : origin == SEEK_END ? size(handle)
                                                           : 0);
  }

  static toff_t size(thandle_t handle) { return self(handle).contents_.size(); }
  static int close(thandle_t /*handle*/) { return 0; }

  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                      va_list arguments) {
    char text[256];
    std::vsnprintf(text, sizeof text, format, arguments);
    if (self(handle).complaint_.empty()) self(handle).complaint_ = text;
    return 1;
  }

  // The JPEG and fax decoders only warn when their data runs out.
  static int on_warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list arguments) {
    const bool was_fine = self(handle).complaint_.empty();
    on_error(tiff, handle, module, format, arguments);
    std::string& text = self(handle).complaint_;
    const auto mentions = [&](const char* words) { return text.find(words) != std::string::npos; };
    if (was_fine && !mentions("remature end") && !mentions("Premature EOF")) text.clear();
    return 1;
  }
};

TiffFile::TiffFile(std::string_view contents, const char* mode) : contents_(contents) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Callbacks::on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Callbacks::on_warning, this);
  tiff_.reset(TIFFClientOpenExt("TIFF", mode, this, Callbacks::read, Callbacks::write, Callbacks::seek,
                                Callbacks::close, Callbacks::size, nullptr, nullptr, options.get()));
  if (!tiff_) raise();
}

void TiffFile::raise() const {
  fail("the TIFF is truncated, damaged or of an unsupported kind{}{}", complaint_.empty() ? "" : ": ",
       complaint_);
}

std::string TiffFile::finish_writing() {
  tiff_.reset();
  return std::move(written_);
}

}  // namespace qc
