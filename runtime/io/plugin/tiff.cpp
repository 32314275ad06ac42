// `imread` of a TIFF: the picture that a page's samples stand for. libtiff's RGBA interface would reduce them
// to 8 bits, so it serves only for the colour spaces that need it.
#include <algorithm>
#include <cstring>

#include "runtime/io/plugin/tiff_page.h"
#include "runtime/io/plugin/tiff_writer.h"

namespace qc {
namespace {

constexpr const char* as_stored = "`volread` gives the values as stored";

[[noreturn]] void refuse(std::string_view what) {
  throw Error({}, fmt::format("`imread` cannot make a picture of {}", what), as_stored);
}

// An image for each of the first `slices`, with the samples of a pixel side by side.
Pages read_samples(TiffPage& page, int64_t slices, int64_t repeat) {
  Pages images{make_image(page.type, page.rows, page.columns, page.samples)};
  page.check_data();
  while (std::ssize(images) < slices)
    images.push_back(std::make_shared<Array>(page.type, images[0]->shape()));
  const int64_t size = byte_size(page.type);
  const int64_t in_plane = images[0]->count() / page.planes;
  const auto put = [&](int64_t first, const void* elements, int64_t count) {
    const int64_t plane = first / in_plane / page.depth;
    std::byte* target =
        images[first / in_plane % page.depth]->write() + (first % in_plane * page.planes + plane) * size;
    if (page.planes == 1) return void(std::memcpy(target, elements, count * size));
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(target + i * page.planes * size, static_cast<const std::byte*>(elements) + i * size, size);
  };
  page.read(put, {.slices = slices, .shift = static_cast<uint64_t>(repeat * page.stored_bytes())});
  return images;
}

ArrayPtr apply_palette(const TiffPage& page, const ArrayPtr& stored) {
  uint16_t* maps[3] = {};
  if (page.bits > 16 || page.format != SAMPLEFORMAT_UINT ||
      !TIFFGetField(page.libtiff.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2])) {
    refuse("a TIFF without a usable palette");
  }
  // Entries should have 16 bits, but old writers store 8.
  const bool wide = std::ranges::any_of(
      maps, [&](auto* map) { return *std::max_element(map, map + (1 << page.bits)) > 255; });
  const ArrayPtr indices = convert_samples(stored, Type::U16);
  ArrayPtr image = make_image(Type::U8, page.rows, page.columns, page.samples + 2);
  uint8_t* target = writable_samples<uint8_t>(*image).data();
  const std::span<const uint16_t> source = samples<uint16_t>(*indices);
  for (size_t at = 0; at < source.size(); at += page.samples) {
    for (const uint16_t* map : maps)
      *target++ = wide ? rescale(map[source[at]], 65535, 255) : map[source[at]];
    for (int c = 1; c < page.samples; ++c) *target++ = rescale(source[at + c], (1 << page.bits) - 1, 255);
  }
  return image;
}

// Mirrors the range of the integers.
void make_black_zero(Array& image, int bits) {
  with_sample_type(image.type(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const auto ones = static_cast<T>(~uint64_t{0} >> (std::is_signed_v<T> ? 0 : 64 - bits));
      const std::span<T> values = writable_samples<T>(image);
      for (size_t at = 0; at < values.size(); at += image.shape()[2]) values[at] ^= ones;
    }
  });
}

void stretch_to_8_bits(Array& image, int bits) {
  uint8_t levels[128];
  for (int level = 0; level < 1 << bits; ++level) levels[level] = rescale(level, (1 << bits) - 1, 255);
  for (uint8_t& sample : writable_samples<uint8_t>(image)) sample = levels[sample];
}

bool needs_rgba(const TiffPage& page) {
  const int kind = page.photometric;
  return ((kind == PHOTOMETRIC_YCBCR || kind == PHOTOMETRIC_CIELAB) && page.samples > 1) ||
         kind == PHOTOMETRIC_LOGL || kind == PHOTOMETRIC_LOGLUV;
}

// Asking for the file's orientation flips nothing.
ArrayPtr read_through_rgba(TiffPage& page, int orientation) {
  const bool is_logarithmic = page.photometric == PHOTOMETRIC_LOGL || page.photometric == PHOTOMETRIC_LOGLUV;
  const bool is_usual = page.format == SAMPLEFORMAT_UINT && page.samples == 3 &&
                        (page.bits == 8 || (page.bits == 16 && page.photometric == PHOTOMETRIC_CIELAB)) &&
                        (page.planes == 1 || page.photometric == PHOTOMETRIC_YCBCR);
  if (!(is_usual || is_logarithmic) || page.depth > 1 || page.omits_blocks())
    refuse("this layout of YCbCr, Lab or LogLuv samples");
  const ArrayPtr packed = make_image(Type::U32, page.rows, page.columns, 1);
  const std::span<uint32_t> pixels = writable_samples<uint32_t>(*packed);
  page.libtiff.check([&] {
    return TIFFReadRGBAImageOriented(page.libtiff.get(), page.columns, page.rows, pixels.data(), orientation,
                                     1);
  });
  ArrayPtr image = make_image(Type::U8, page.rows, page.columns, 3);
  std::byte* target = image->write();
  for (size_t at = 0; at < pixels.size(); ++at) std::memcpy(target + 3 * at, &pixels[at], 3);
  return image;
}

void check_inks(const TiffPage& page, ImageFile& result) {
  const std::vector<uint64_t> extras = page.directory.numbers(TIFFTAG_EXTRASAMPLES);
  if (page.directory.number(TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK ||
      page.directory.number(TIFFTAG_NUMBEROFINKS, 4) != 4 || page.samples - std::ssize(extras) != 4) {
    refuse("inks other than the four of CMYK");
  }
  if (page.format != SAMPLEFORMAT_UINT || (page.bits > 8 && page.bits != 16))
    refuse("CMYK samples other than unsigned ones of 8 or 16 bits");
  if (std::ranges::count(extras, EXTRASAMPLE_UNSPECIFIED))
    result.note("makes RGB of the first four inks only, and keeps the other samples", as_stored);
}

// Refuses what would give a wrong picture, and notes what may not be the one that is wanted.
void check_colours(const TiffPage& page, bool is_imagej, ImageFile& result) {
  if (is_complex(page.type)) refuse("complex samples");
  switch (page.photometric) {
    case PHOTOMETRIC_MINISWHITE:
      if (is_float(page.type)) {
        result.note("leaves out the file's inversion, since floating-point samples have no white", as_stored);
      } else if (is_imagej) {
        result.note("applies ImageJ's inversion", as_stored);
      }
      return;
    case PHOTOMETRIC_PALETTE:
      if (is_imagej) result.note("applies ImageJ's colour table", as_stored);
      return;
    case PHOTOMETRIC_SEPARATED: return check_inks(page, result);
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV: return result.note("clips a high dynamic range to 8 bits", as_stored);
    case PHOTOMETRIC_ICCLAB: refuse("ICC Lab colours");
    case PHOTOMETRIC_ITULAB: refuse("ITU Lab colours");
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB: return;
    default:
      // A sensor's mosaic, a depth map and the like.
      result.note(
          fmt::format("does not interpret the samples, whose photometric kind is {}", page.photometric),
          as_stored);
  }
}

ArrayPtr picture_of(const TiffPage& page, const ArrayPtr& image) {
  if (page.photometric == PHOTOMETRIC_PALETTE) return apply_palette(page, image);
  if (page.photometric == PHOTOMETRIC_MINISWHITE) make_black_zero(*image, page.bits);
  if (page.bits < 8 && page.format == SAMPLEFORMAT_UINT) stretch_to_8_bits(*image, page.bits);
  return page.photometric == PHOTOMETRIC_SEPARATED ? cmyk_to_rgb(*image, false) : image;
}

void add_pictures(TiffPage& page, int64_t slices, int64_t repeats, Pages& pictures) {
  const int orientation = page.libtiff.field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (needs_rgba(page)) {
    if (repeats > 1) refuse("a stack of YCbCr or Lab samples behind one directory");
    return pictures.push_back(orient(read_through_rgba(page, orientation), orientation));
  }
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (const ArrayPtr& image : read_samples(page, slices, repeat))
      pictures.push_back(orient(picture_of(page, image), orientation));
  }
}

// A damaged description leaves the pages as good as they are.
std::optional<TiffStack> stack_of(const TiffPage& page, ImageFile& result) {
  try {
    return page.described_stack();
  } catch (const Error& error) {
    result.note(fmt::format("may miss pages, since {}", error.what()), "save the file again");
    return std::nullopt;
  }
}

// How many pages lie behind this directory.
int64_t length_of_run(TiffPage& page, bool is_alone, bool all_pages, ImageFile& result) {
  const std::optional<TiffStack> stack = stack_of(page, result);
  if (!stack || stack->pages == 1 || !(is_alone || stack->is_run)) return 1;
  const int64_t room = page.room_for_run();
  if (room >= stack->pages) return stack->pages;
  if (room > 1 && all_pages)
    fail("the file is truncated: its description claims {} pages, but it holds {}", stack->pages, room);
  result.note(fmt::format("gives only the first page of the {} that its description claims", stack->pages),
              "the file lacks pages, so `volread` cannot give the stack either");
  return 1;
}

// All, or the first two. The first is good even if the file is damaged after it.
std::vector<uint64_t> find_pages(const TiffFile& file, bool all_pages, ImageFile& result) {
  std::vector<uint64_t> offsets;
  try {
    walk_pages(file, [&](const TiffDirectory& directory) {
      offsets.push_back(directory.offset);
      return all_pages || offsets.size() < 2;
    });
  } catch (const Error&) {
    if (all_pages || offsets.empty()) throw;
    result.note("finds the file truncated or damaged after the first page",
                "if it should have more, copy it again");
  }
  return offsets;
}

ImageFile read(const InputFile& input, bool all_pages) {
  const TiffFile file(input);
  ImageFile result;
  const std::vector<uint64_t> offsets = find_pages(file, all_pages, result);
  const bool is_imagej =
      std::ranges::any_of(TiffDirectory(file, offsets.front()).descriptions(), is_imagej_description);
  for (const uint64_t offset : offsets) {
    TiffPage page(file, offset);
    const int64_t repeats = length_of_run(page, offsets.size() == 1, all_pages, result);
    if (!all_pages && (offsets.size() > 1 || repeats > 1 || page.depth > 1)) {
      result.note("gives only the first page of several",
                  R"(`volread` gives them as one array, and `imread(path, "pages")` as a cell)");
    }
    check_colours(page, is_imagej, result);
    add_pictures(page, all_pages ? page.depth : 1, all_pages ? repeats : 1, result.pages);
    if (!all_pages) break;
  }
  return result;
}

}  // namespace

const PagedCodec qc_tiff_codec{read, write_tiff_pages};

}  // namespace qc
