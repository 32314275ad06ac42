// NIfTI-1, NIfTI-2 and their forerunner Analyze. libnifti2 gives the headers. Its own reader is of no use
// here, as it holds all stored elements at once, turns NaN into 0, and prints.
#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/io/plugin/flat_volume.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

namespace fs = std::filesystem;

struct Datatype {
  int code;
  Type type;
  int colours = 1;
};

constexpr Datatype datatypes[] = {
    {DT_INT8, Type::I8},     {DT_UINT8, Type::U8},     {DT_INT16, Type::I16},     {DT_UINT16, Type::U16},
    {DT_INT32, Type::I32},   {DT_UINT32, Type::U32},   {DT_INT64, Type::I64},     {DT_UINT64, Type::U64},
    {DT_FLOAT32, Type::F32}, {DT_FLOAT64, Type::F64},  {DT_COMPLEX64, Type::C32}, {DT_COMPLEX128, Type::C64},
    {DT_RGB24, Type::U8, 3}, {DT_RGBA32, Type::U8, 4},
};

constexpr std::string_view dimension_names = " XYZTC";  // By their number in the header.
constexpr int extension_flag_bytes = 4;

template <class Header>
constexpr int version_of = std::is_same_v<Header, nifti_1_header> ? 1 : 2;

template <class Header>
FlatLayout layout_of(const Header& header, bool is_analyze) {
  const int64_t rank = header.dim[0];
  if (rank < 1 || rank > 7) fail("the header is damaged: it claims {} dimensions", rank);
  const Datatype* datatype = std::ranges::find(datatypes, int{header.datatype}, &Datatype::code);
  if (datatype == std::end(datatypes))
    fail("its datatype {} ({}) is not supported", int{header.datatype},
         nifti_datatype_string(header.datatype));
  const int units = is_analyze ? 0 : header.xyzt_units;
  const LengthUnit length = length_unit(nifti_units_string(XYZT_TO_SPACE(units)));
  FlatLayout layout{.unit = length.unit, .type = datatype->type};
  for (int d = 7; d > 0; --d) {
    const int64_t extent = d <= rank ? header.dim[d] : 1;
    if (extent < 1) fail("the header is damaged: dimension {} has an extent of {}", d, extent);
    if (d > 5 && extent > 1) fail("it uses dimension {}, but only the first 5 are supported", d);
    if (extent == 1 && d > 2) continue;
    const double factor = d <= 3   ? length.factor
                          : d == 4 ? seconds_in(nifti_units_string(XYZT_TO_TIME(units)))
                                   : 1;
    layout.axes.push_back({dimension_names[d], extent, d <= rank ? header.pixdim[d] * factor : 1});
  }
  if (datatype->colours > 1) {
    layout.axes.push_back({'S', datatype->colours});
  } else if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
    layout.scale = {header.scl_slope, std::isfinite(header.scl_inter) ? header.scl_inter : 0};
  }
  layout.names = Volume{.axes = layout.axes}.names();
  const std::string noted =
      noted_axes({header.descrip, sizeof header.descrip}, datatype->colours > 1 ? "YXS" : "YX");
  if (std::ranges::is_permutation(noted, layout.names)) layout.names = noted;
  return layout;
}

void read_elements(ByteSource& source, double offset, const FlatLayout& layout, bool is_swapped,
                   VolumeSink& sink) {
  if (!(offset >= 0 && offset < 0x1p62)) fail("the header is damaged: the elements start at byte {}", offset);
  if (offset < static_cast<double>(source.position()))
    fail("the header says that the elements start at byte {}, inside itself", offset);
  source.skip_to(static_cast<uint64_t>(offset));
  double bytes = byte_size(layout.type);
  for (const Axis& axis : layout.axes) bytes *= static_cast<double>(axis.extent);
  source.require(bytes);
  read_planes(layout, sink, [&](char* elements, int64_t count) {
    const std::span batch(elements, count * byte_size(layout.type));
    source.read(batch.data(), batch.size());
    if (is_swapped) swap_bytes(batch, byte_size(real_type(layout.type)));
  });
  source.finish();
}

fs::path image_of_pair(fs::path header) {
  if (lower_case_extension(header) == ".gz") header.replace_extension();
  for (const char* extension : {".img", ".IMG", ".img.gz"}) {
    std::error_code ignored;
    if (fs::path image = fs::path(header).replace_extension(extension); fs::exists(image, ignored))
      return image;
  }
  fail("it is only a header, and \"{}\" is missing", header.replace_extension(".img").filename().string());
}

template <class Header>
void read_as(const InputFile& file, bool is_swapped, VolumeSink& sink) {
  ByteSource source(file);
  Header header{};
  source.read(&header, sizeof header);
  if (is_swapped) swap_nifti_header(&header, version_of<Header>);
  const bool is_analyze = NIFTI_VERSION(header) == 0;
  const FlatLayout layout = layout_of(header, is_analyze);
  const auto offset = static_cast<double>(header.vox_offset);
  if (!is_analyze && NIFTI_ONEFILE(header))
    return read_elements(source, offset == 0 ? sizeof header + extension_flag_bytes : offset, layout,
                         is_swapped, sink);
  const fs::path path = image_of_pair(file.path());
  about_file("read", path.filename(), [&] {
    const InputFile image(path);
    ByteSource elements(image, lower_case_extension(path) == ".gz" ? Packing::Gzip : Packing::None, 0,
                        image.size());
    read_elements(elements, offset, layout, is_swapped, sink);
  });
}

void read(const InputFile& file, VolumeSink& sink) {
  uint32_t size = 0;
  ByteSource(file).read(&size, sizeof size);
  for (const bool is_swapped : {false, true}) {
    if (size == sizeof(nifti_1_header)) return read_as<nifti_1_header>(file, is_swapped, sink);
    if (size == sizeof(nifti_2_header)) return read_as<nifti_2_header>(file, is_swapped, sink);
    size = __builtin_bswap32(size);
  }
  fail("it does not start with a NIfTI header");
}

template <class Header>
std::string header_of(const Volume& volume, const Datatype& datatype) {
  Header header{.sizeof_hdr = sizeof(Header)};
  std::memcpy(header.magic, version_of<Header> == 1 ? "n+1\0" : "n+2\0\r\n\32\n", sizeof header.magic);
  header.datatype = datatype.code;
  header.bitpix = 8 * byte_size(datatype.type) * datatype.colours;
  header.vox_offset = sizeof header + extension_flag_bytes;
  header.scl_slope = 1;
  // The micrometre is the smallest unit there is.
  const double factor = volume.unit == "nm" ? 1e-3 : volume.unit == "angstrom" ? 1e-4 : 1;
  const int space = volume.unit.empty()   ? NIFTI_UNITS_UNKNOWN
                    : volume.unit == "mm" ? NIFTI_UNITS_MM
                                          : NIFTI_UNITS_MICRON;
  header.xyzt_units = space | (volume.axis('T').extent > 1 ? NIFTI_UNITS_SEC : NIFTI_UNITS_UNKNOWN);
  for (int d = 0; d < 8; ++d) {
    const Axis axis = volume.axis(d < std::ssize(dimension_names) ? dimension_names[d] : ' ');
    header.dim[d] = axis.extent;
    header.pixdim[d] = axis.spacing * (d >= 1 && d <= 3 ? factor : 1);
    if (axis.extent > 1 || d == 2) header.dim[0] = d;
  }
  if (header.dim[0] == 5) header.intent_code = NIFTI_INTENT_VECTOR;
  axes_note(volume).copy(header.descrip, sizeof header.descrip);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) +
         std::string(extension_flag_bytes, 0);
}

void write(const Volume& volume, const OutputFile& file, const Progress& progress) {
  const Type type = volume.samples->type();
  const Datatype* datatype = std::ranges::find_if(datatypes, [&](const Datatype& row) {
    return row.type == type && row.colours == volume.axis('S').extent;
  });
  check_plane_is_last(volume, "NIfTI", datatype != std::end(datatypes));
  const bool is_large = std::ranges::max(volume.axes, {}, &Axis::extent).extent > INT16_MAX;
  const auto header = is_large ? header_of<nifti_2_header> : header_of<nifti_1_header>;
  write_planes(volume, "CTZ", type, header(volume, *datatype), file, progress);
}

}  // namespace

const VolumeFormat qc_nifti_volumes{read, write};

}  // namespace qc
