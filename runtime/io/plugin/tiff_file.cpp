#include "runtime/io/plugin/tiff_file.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <unordered_set>

namespace qc {
namespace {

constexpr uint64_t max_entries = 65535;

bool is_picture(const TiffDirectory& directory) {
  return directory.count(TIFFTAG_IMAGEWIDTH) && !(directory.number(TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) &&
         directory.number(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MASK;
}

bool is_reduced(const TiffDirectory& directory) {
  return (directory.number(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) ||
         directory.number(TIFFTAG_OSUBFILETYPE) == OFILETYPE_REDUCEDIMAGE;
}

}  // namespace

TiffFile::TiffFile(const InputFile& input) : input(input) {
  const std::string start = input.read(0, 4);
  is_big_endian = start.starts_with("MM");
  const uint64_t version = number(start.substr(2));
  if (version != TIFF_VERSION_CLASSIC && version != TIFF_VERSION_BIG) fail("it is not a TIFF");
  is_big = version == TIFF_VERSION_BIG;
  first_directory = number(input.read(offset_bytes(), offset_bytes()));
  if (first_directory == 0) fail("the TIFF has no pages: its writer may not have finished");
  is_lsm = TiffDirectory(*this, first_directory).count(lsm_info_tag) > 0;
}

uint64_t TiffFile::number(std::string_view bytes) const {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | static_cast<uint8_t>(bytes[is_big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

// An entry is a tag and a type of two bytes each, a count, and the values if they fit or else their offset.
TiffDirectory::TiffDirectory(const TiffFile& file, uint64_t offset) : file(file), offset(offset) {
  const size_t head = file.is_big ? 8 : 2;
  const uint64_t entries = file.number(file.input.read(offset, head));
  if (entries > max_entries) fail("the TIFF is damaged: a directory claims {} entries", entries);
  const size_t size = head + entries * (4 + 2 * file.offset_bytes());
  const bool has_link = offset + size + file.offset_bytes() <= file.input.size();
  contents_ = file.input.read(offset, size + (has_link ? file.offset_bytes() : 0));
  entries_ = contents().substr(head, size - head);
  next = file.number(contents().substr(size));

  // Zeiss stores the depths of two channels elsewhere, though they fit the entry.
  if (file.is_lsm && !file.is_big && count(TIFFTAG_BITSPERSAMPLE) == 2) {
    const std::string_view place = find(TIFFTAG_BITSPERSAMPLE).substr(8);
    if (place.substr(0, 2) != place.substr(2))
      file.input.read(file.number(place), &contents_[place.data() - contents_.data()], place.size());
  }
}

std::string_view TiffDirectory::find(uint32_t tag, std::string_view after) const {
  const size_t size = 4 + 2 * file.offset_bytes();
  for (size_t at = after.empty() ? 0 : after.data() - entries_.data() + size; at < entries_.size();
       at += size) {
    if (file.number(entries_.substr(at, 2)) == tag) return entries_.substr(at, size);
  }
  return {};
}

std::string TiffDirectory::values(std::string_view entry) const {
  const uint64_t type = file.number(entry.substr(2, 2));
  if (type > TIFF_IFD8) return {};
  const uint64_t count = std::min(file.number(entry.substr(4, file.offset_bytes())), UINT64_MAX / 8);
  const uint64_t size = count * TIFFDataWidth(static_cast<TIFFDataType>(type));
  const std::string_view place = entry.substr(4 + file.offset_bytes());
  return size <= place.size() ? std::string(place.substr(0, size))
                              : file.input.read(file.number(place), size);
}

uint64_t TiffDirectory::count(uint32_t tag) const {
  const std::string_view entry = find(tag);
  return entry.empty() ? 0 : file.number(entry.substr(4, file.offset_bytes()));
}

std::string TiffDirectory::bytes(uint32_t tag) const { return count(tag) ? values(find(tag)) : ""; }

uint64_t TiffDirectory::offset_of_values(uint32_t tag) const {
  return file.number(find(tag).substr(4 + file.offset_bytes()));
}

std::vector<uint64_t> TiffDirectory::numbers(uint32_t tag) const {
  const std::string all = bytes(tag);
  if (all.empty()) return {};
  const size_t size = file.number(find(tag).substr(2, 2)) == TIFF_RATIONAL ? 4 : all.size() / count(tag);
  std::vector<uint64_t> result(all.size() / size);
  for (size_t i = 0; i < result.size(); ++i) result[i] = file.number({&all[i * size], size});
  return result;
}

uint64_t TiffDirectory::number(uint32_t tag, uint64_t fallback) const {
  const std::vector<uint64_t> all = numbers(tag);
  return all.empty() ? fallback : all.front();
}

// A page has its writer's and its user's at most.
std::vector<std::string> TiffDirectory::descriptions() const {
  std::vector<std::string> texts;
  for (std::string_view entry; texts.size() < 2 && !(entry = find(TIFFTAG_IMAGEDESCRIPTION, entry)).empty();)
    texts.emplace_back(values(entry).c_str());
  return texts;
}

TiffDirectory::Form TiffDirectory::form() const {
  const uint64_t samples = number(TIFFTAG_SAMPLESPERPIXEL, 1);
  return {number(TIFFTAG_IMAGELENGTH),
          number(TIFFTAG_IMAGEWIDTH),
          number(TIFFTAG_IMAGEDEPTH, 1),
          samples,
          samples > 1 && number(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
          number(TIFFTAG_BITSPERSAMPLE, 1),
          number(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)};
}

void walk_directories(const TiffFile& file, const std::function<bool(const TiffDirectory&)>& visit) {
  std::unordered_set<uint64_t> seen;
  for (uint64_t offset = file.first_directory; offset != 0;) {
    if (!seen.insert(offset).second) fail("the TIFF is damaged: its directories form a loop");
    const TiffDirectory directory(file, offset);
    if (!visit(directory)) return;
    offset = directory.next;
  }
}

void walk_pages(const TiffFile& file, const std::function<bool(const TiffDirectory&)>& visit) {
  bool found = false;
  const auto offer = [&](const TiffDirectory& directory, bool reduced) {
    if (!is_picture(directory) || is_reduced(directory) != reduced) return true;
    found = true;
    return visit(directory);
  };
  walk_directories(file, [&](const TiffDirectory& directory) { return offer(directory, false); });
  if (found) return;
  // A camera puts the picture below its thumbnail.
  for (const uint64_t offset : TiffDirectory(file, file.first_directory).numbers(TIFFTAG_SUBIFD)) {
    if (!offer(TiffDirectory(file, offset), false)) return;
  }
  if (found) return;
  // The top level of a pyramid's overviews is the best that their file has.
  const TiffDirectory::Form top = TiffDirectory(file, file.first_directory).form();
  walk_directories(file, [&](const TiffDirectory& directory) {
    return directory.form() != top || offer(directory, true);
  });
  if (!found) fail("the TIFF has no picture");
}

struct Libtiff::Callbacks {
  static Libtiff& self(thandle_t handle) { return *static_cast<Libtiff*>(handle); }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t count) {
    const TiffDirectory& directory = *self(handle).directory_;
    uint64_t& position = self(handle).position_;
    const uint64_t within = position - directory.offset;
    if (within < directory.contents().size() && within + count <= directory.contents().size()) {
      directory.contents().copy(static_cast<char*>(target), count, within);
    } else {
      try {
        directory.file.input.read(position, target, count);
      } catch (const Error&) {
        return 0;
      }
    }
    position += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    uint64_t& position = self(handle).position_;
    return position = offset + (origin == SEEK_CUR ? position : origin == SEEK_END ? size(handle) : 0);
  }

  static tmsize_t write(thandle_t /*handle*/, void* /*source*/, tmsize_t /*count*/) { return 0; }
  static toff_t size(thandle_t handle) { return self(handle).directory_->file.input.size(); }
  static int close(thandle_t /*handle*/) { return 0; }

  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                      va_list arguments) {
    char text[256];
    std::vsnprintf(text, sizeof text, format, arguments);
    if (self(handle).complaint_.empty()) self(handle).complaint_ = text;
    return 1;
  }

  // The JPEG and fax decoders only warn when their data runs out or is smaller than the page says.
  static int on_warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list arguments) {
    const bool was_fine = self(handle).complaint_.empty();
    on_error(tiff, handle, module, format, arguments);
    std::string& text = self(handle).complaint_;
    const auto mentions = [&](auto... words) { return ((text.find(words) != std::string::npos) || ...); };
    if (was_fine && !mentions("remature end", "Premature EOF", "Improper JPEG strip/tile size")) text.clear();
    return 1;
  }

  static auto options(Libtiff* self) {
    std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, self);
    return options;
  }
};

Libtiff::Libtiff(const TiffDirectory& directory) : directory_(&directory) {
  // The mode: only the header for now, strips as they are, and their offsets on demand.
  tiff_.reset(TIFFClientOpenExt("TIFF", "rhcD", this, Callbacks::read, Callbacks::write, Callbacks::seek,
                                Callbacks::close, Callbacks::size, nullptr, nullptr,
                                Callbacks::options(this).get()));
  if (!tiff_ || !TIFFSetSubDirectory(get(), directory.offset)) raise();
}

Libtiff::Libtiff(const OutputFile& file, bool is_big) {
  check([&] {
    tiff_.reset(
        TIFFFdOpenExt(file.descriptor, "TIFF", is_big ? "w8c" : "wc", Callbacks::options(this).get()));
    return tiff_ != nullptr;
  });
}

void Libtiff::raise() const {
  if (!directory_) throw Error(errno ? std::strerror(errno) : complaint_);
  fail("the TIFF is truncated, damaged or of an unsupported kind{}{}", complaint_.empty() ? "" : ": ",
       complaint_);
}

}  // namespace qc
