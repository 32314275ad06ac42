#include "runtime/io/plugin/tiff_writer.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/support/thresholds.h"
#include "runtime/io/plugin/ome.h"
#include "runtime/io/plugin/tiff_file.h"

namespace qc {
namespace {

constexpr int64_t max_samples = 65535;
constexpr int64_t directory_bytes = 256;  // At most, without a description or a list of strips.

struct PageForm {
  Type type;
  int64_t rows, columns;
  int64_t samples = 1;
  bool is_planar = false;
  bool has_colours = true;  // Its samples are colours, if there are 3 or 4.

  int64_t planes() const { return is_planar ? samples : 1; }
  int64_t bytes() const { return rows * columns * samples * byte_size(type); }
  int64_t row_bytes() const { return bytes() / planes() / rows; }
  int64_t band_rows() const {
    return std::clamp<int64_t>(threshold::tiff_band_bytes() / row_bytes(), 1, rows);
  }
};

int sample_format(Type type) {
  if (is_complex(type)) return SAMPLEFORMAT_COMPLEXIEEEFP;
  return is_float(type) ? SAMPLEFORMAT_IEEEFP : is_unsigned(type) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
}

void set_fields(TIFF* tiff, const PageForm& form, int64_t rows_per_strip, const std::string& description) {
  if (form.samples > max_samples)
    fail("the image has {} channels: the limit for a TIFF is {}", form.samples, max_samples);
  const bool rgb = form.has_colours && (form.samples == 3 || form.samples == 4);
  const std::vector<uint16_t> extras(form.samples - (rgb ? 3 : 1), form.has_colours && form.samples <= 4
                                                                       ? EXTRASAMPLE_UNASSALPHA
                                                                       : EXTRASAMPLE_UNSPECIFIED);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(form.rows));
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(form.columns));
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(form.samples));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * byte_size(form.type));
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_format(form.type));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, form.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<uint32_t>(rows_per_strip));
  if (!extras.empty())
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
  if (!description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
}

// What is left to write of an array.
class Source {
 public:
  Source(Array& array, const Progress& progress)
      : rest_(raw_bytes(array)), total_(array.bytes()), progress_(progress) {}

  bool is_empty() const { return rest_.empty(); }
  std::string_view take(size_t bytes) {
    progress_(total_ - rest_.size(), total_);
    const std::string_view part = rest_.substr(0, bytes);
    rest_.remove_prefix(part.size());
    return part;
  }

 private:
  std::string_view rest_;
  int64_t total_;
  const Progress& progress_;
};

// Each band is a strip, or all go into the first.
void write_samples(Libtiff& libtiff, const PageForm& form, Source& source, bool as_one_strip) {
  uint32_t strip = 0;
  for (int64_t plane = 0; plane < form.planes(); ++plane) {
    for (int64_t y = 0; y < form.rows; y += form.band_rows(), strip += !as_one_strip) {
      const std::string_view band = source.take(std::min(form.band_rows(), form.rows - y) * form.row_bytes());
      libtiff.check([&] {
        return TIFFWriteRawStrip(libtiff.get(), strip, const_cast<char*>(band.data()), band.size()) > 0;
      });
    }
  }
}

void write_page(Libtiff& libtiff, const PageForm& form, Source& source, const std::string& description) {
  set_fields(libtiff.get(), form, form.band_rows(), description);
  write_samples(libtiff, form, source, false);
  libtiff.check([&] { return TIFFWriteDirectory(libtiff.get()); });
}

int64_t file_bytes(const PageForm& form) {
  return form.bytes() + directory_bytes +
         16 * (form.samples + form.planes() * (form.rows / form.band_rows()));
}

// The last convergent of the continued fraction that fits.
std::array<uint32_t, 2> nearest_fraction(double value) {
  std::array<double, 2> before{0, 1};
  std::array<double, 2> best{1, 0};
  for (double rest = value;; rest = 1 / (rest - std::floor(rest))) {
    const std::array next{std::floor(rest) * best[0] + before[0], std::floor(rest) * best[1] + before[1]};
    if (!(std::max(next[0], next[1]) <= UINT32_MAX)) break;
    before = std::exchange(best, next);
  }
  return {static_cast<uint32_t>(best[0]), static_cast<uint32_t>(best[1])};
}

// libtiff rounds a resolution to a float, from which the spacing would not come back as it was.
void refine_resolution(const Volume& volume, const OutputFile& file) {
  const InputFile input(file.path_to_open);
  const TiffFile tiff(input);
  const TiffDirectory first(tiff, tiff.first_directory);
  for (const auto& [tag, axis] : {std::pair(TIFFTAG_XRESOLUTION, 'X'), std::pair(TIFFTAG_YRESOLUTION, 'Y')}) {
    const std::array<uint32_t, 2> pixels = nearest_fraction(1 / volume.axis(axis).spacing);
    lseek(file.descriptor, first.offset_of_values(tag), SEEK_SET);
    file.write({reinterpret_cast<const char*>(pixels.data()), sizeof pixels});
  }
}

bool suits_imagej(const Volume& volume, const PageForm& form) {
  const auto is_fraction = [&](char axis) { return std::abs(std::log10(volume.axis(axis).spacing)) <= 9; };
  const bool is_grey = form.samples == 1 && (byte_size(form.type) == 2 || form.type == Type::F32);
  const bool is_bytes =
      byte_size(form.type) == 1 && is_unsigned(form.type) && (form.samples == 1 || form.samples == 3);
  return std::ranges::is_sorted(volume.names(), {}, [](char name) { return axis_names.find(name); }) &&
         (is_grey || is_bytes) && form.bytes() <= INT32_MAX && is_fraction('Y') && is_fraction('X');
}

// ImageJ reads only the first directory, and takes all pages to follow its samples. So the directories come
// first, and learn later where their samples are.
void write_imagej(const Volume& volume, const PageForm& form, const OutputFile& file, Source& source) {
  const int64_t pages = static_cast<int64_t>(volume.samples->bytes()) / form.bytes();
  const int64_t directories =
      pages * (form.bytes() + directory_bytes) > threshold::classic_tiff_bytes() ? 1 : pages;
  Libtiff libtiff(file, false);
  TIFF* tiff = libtiff.get();
  for (int64_t page = 0; page < directories; ++page) {
    set_fields(tiff, form, form.rows, page == 0 ? imagej_description(volume) : "");
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 1 / volume.axis('X').spacing);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 1 / volume.axis('Y').spacing);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    libtiff.check([&] {
      return TIFFDeferStrileArrayWriting(tiff) && TIFFWriteCheck(tiff, 0, "") && TIFFWriteDirectory(tiff);
    });
  }
  for (int64_t page = 0; page < directories; ++page) {
    libtiff.check([&] { return page == 0 ? TIFFSetDirectory(tiff, 0) : TIFFReadDirectory(tiff); });
    write_samples(libtiff, form, source, true);
    libtiff.check([&] { return TIFFForceStrileArrayWriting(tiff); });
  }
  lseek(file.descriptor, 0, SEEK_END);
  while (!source.is_empty()) file.write(source.take(threshold::tiff_band_bytes()));
  refine_resolution(volume, file);
}

// Samples lie beside Y and X. In any other order, a page is the last two axes.
PageForm page_form(const Volume& volume) {
  const std::string names = volume.names();
  const auto extent = [&](size_t from_end) { return volume.axes[names.size() - from_end].extent; };
  const Type type = volume.samples->type();
  if (names.ends_with("SYX") && extent(3) <= max_samples)
    return {type, extent(2), extent(1), extent(3), true};
  if (names.substr(0, names.size() - 1).ends_with("YX") && extent(1) <= max_samples)
    return {type, extent(3), extent(2), extent(1), false, names.back() == 'S'};
  return {type, extent(2), extent(1)};
}

}  // namespace

void write_tiff_pages(const Pages& pages, const OutputFile& file, const Progress& progress) {
  const auto form = [](const Array& page) {
    return PageForm{page.type(), page.shape()[0], page.shape()[1], page.shape()[2]};
  };
  int64_t bytes = 0;
  for (const ArrayPtr& page : pages) bytes += file_bytes(form(*page));
  Libtiff libtiff(file, bytes > threshold::classic_tiff_bytes());
  for (const ArrayPtr& page : pages) {
    Source source(*page, progress);
    write_page(libtiff, form(*page), source, "");
  }
}

void write_tiff_volume(const Volume& volume, const OutputFile& file, const Progress& progress) {
  const PageForm form = page_form(volume);
  const bool wants_ome = lower_case_extension(file.path.stem()) == ".ome";
  Source source(*volume.samples, progress);
  if (!wants_ome && suits_imagej(volume, form)) return write_imagej(volume, form, file, source);

  std::string description = form.samples == volume.axis('S').extent ? ome_description(volume) : "";
  if (description.empty() && wants_ome) {
    throw Error(
        {},
        fmt::format("an OME-TIFF cannot hold {} elements with the axes {}: it has no integers of 64 bits, "
                    "and its axes end in YX, YXS or SYX",
                    type_name(form.type, Type::F64), volume.names()),
        "a plain .tif file holds them");
  }
  if (description.empty()) description = shaped_description(volume);
  const int64_t pages = static_cast<int64_t>(volume.samples->bytes()) / form.bytes();
  Libtiff libtiff(file, pages * file_bytes(form) + std::ssize(description) > threshold::classic_tiff_bytes());
  while (!source.is_empty()) write_page(libtiff, form, source, std::exchange(description, {}));
}

}  // namespace qc
