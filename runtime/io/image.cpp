#include "runtime/io/image.h"

#include <algorithm>

#include "runtime/core/console.h"
#include "runtime/core/shared_library.h"
#include "runtime/io/codec.h"
#include "runtime/io/file.h"

namespace qc {
namespace {

const SharedLibrary& plugin() {
  static const SharedLibrary library = SharedLibrary::plugin("images");
  return library;
}

const PagedCodec& tiff() { return *plugin().get<const PagedCodec>("qc_tiff_codec"); }
const Codec& png() { return *plugin().get<const Codec>("qc_png_codec"); }
const Codec& jpeg() { return *plugin().get<const Codec>("qc_jpeg_codec"); }
const Codec& bmp() { return bmp_codec; }
const Codec& pnm() { return pnm_codec; }

const Codec& codec_by_content(std::string_view file) {
  const auto starts = [&](auto... signatures) { return (file.starts_with(signatures) || ...); };
  if (starts("\x89PNG")) return png();
  if (starts("\xFF\xD8\xFF")) return jpeg();
  if (starts("BM")) return bmp();
  if (starts("P1", "P2", "P3", "P4", "P5", "P6")) return pnm();
  refuse_placeholder(file);
  fail("it is not a TIFF, PNG, JPEG, BMP or PNM image");
}

// What a file with a given extension can hold.
struct Format {
  std::string_view extension;
  const Codec& (*codec)();          // Null for TIFF.
  std::string_view channel_counts;  // Empty for any.
  int max_bits;                     // Above 16: any element type, and several pages.
};

constexpr Format formats[] = {
    {".png", png, "1, 2, 3 or 4", 16},
    {".tif", nullptr, "", 64},
    {".tiff", nullptr, "", 64},
    {".jpg", jpeg, "1 or 3", 8},
    {".jpeg", jpeg, "1 or 3", 8},
    {".bmp", bmp, "1, 3 or 4", 8},
    {".pnm", pnm, "1 or 3", 16},
    {".ppm", pnm, "1 or 3", 16},
    {".pgm", pnm, "1", 16},
    {".pbm", pnm, "1", 1},
};

const Format& format_by_extension(const std::filesystem::path& path) {
  const Format* format = std::ranges::find(formats, lower_case_extension(path), &Format::extension);
  if (format == std::end(formats))
    fail("the extension must be .png, .tif, .jpg, .bmp, .pnm, .ppm, .pgm or .pbm");
  return *format;
}

ArrayPtr prepare_page(const ArrayPtr& page, const Format& format, Type type) {
  const Shape shape = page->rank() == 1 ? Shape{1, page->count()} : page->shape();
  if (is_complex(page->type())) fail("an image cannot be complex: take its abs or real first");
  if (shape.count_from(3) != 1)
    fail("an image has rows, columns and channels, but the size is {}", shape.text());
  const std::string_view counts = format.channel_counts;
  if (!counts.empty() && (shape[2] > 4 || counts.find(static_cast<char>('0' + shape[2])) == counts.npos)) {
    fail("the image has {} channels, but a {} file takes {}", shape[2], format.extension, counts);
  }
  const Shape checked = make_image(type, shape[0], shape[1], shape[2])->shape();
  // A bitmap's samples are zero or not.
  return view_of(convert_samples(page, type), format.max_bits == 1 ? Type::Bool : type, checked);
}

Pages prepare_pages(Pages pages, const Format& format, Type type) {
  if (format.max_bits <= 16) {
    if (type != Type::U8 && (type != Type::U16 || format.max_bits < 16)) {
      fail("a {} file cannot hold {} samples: use .tif", format.extension, type_name(type, Type::F64));
    }
    if (pages.size() > 1) fail("a {} file cannot hold several pages: use .tif", format.extension);
  }
  if (pages.empty()) fail("there are no pages");
  for (ArrayPtr& page : pages) page = prepare_page(page, format, type);
  return pages;
}

}  // namespace

ImageFile read_image(const std::filesystem::path& path, bool all_pages) {
  return about_file("read", path, [&] {
    const InputFile input(path);
    const std::string head = input.head(32);
    if (is_tiff(head)) return tiff().read(input, all_pages);
    const Codec& codec = codec_by_content(head);
    const std::string file = input.read(0, input.size());
    ImageFile result{{codec.decode(file)}, {}};
    if (is_animated_png(file))
      result.note("gives only the first frame of an animation",
                  "save the frames as a TIFF stack, for `volread`");
    return result;
  });
}

void write_image(const std::filesystem::path& path, const std::vector<ArrayPtr>& pages, Type type) {
  const Format& format = *about_file("write", path, [&] { return &format_by_extension(path); });
  const Pages prepared = about_file("write", path, [&] { return prepare_pages(pages, format, type); });
  write_file_with(path, [&](const OutputFile& file) {
    if (format.codec) return file.write(format.codec().encode(*prepared.front()));
    tiff().write(prepared, file, [](int64_t /*done*/, int64_t /*total*/) { poll_interrupt(); });
  });
}

std::string encode_png(const ArrayPtr& image) { return png().encode(*image); }

}  // namespace qc
