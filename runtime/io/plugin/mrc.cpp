// MRC and CCP4 files, as MRC2014 describes them and as IMOD and older programs write them.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "runtime/io/plugin/flat_volume.h"
#include "runtime/io/samples.h"

namespace qc {
namespace {

struct Header {
  std::array<int32_t, 3> extents;  // Columns, rows and sections.
  int32_t mode;
  std::array<int32_t, 3> start;
  std::array<int32_t, 3> intervals;  // Along the cell's X, Y and Z, as are its lengths.
  std::array<float, 3> cell_lengths;
  std::array<float, 3> cell_angles;
  std::array<int32_t, 3> cell_axes;  // Those along which columns, rows and sections run, from 1.
  float least, greatest, mean;
  int32_t space_group;
  int32_t extended_bytes;
  std::array<int32_t, 3> unused;
  int32_t version;
  std::array<int32_t, 10> more_unused;
  int32_t imod_stamp, imod_flags;
  std::array<int32_t, 12> origin_and_unused;
  std::array<char, 4> signature, machine;
  float deviation;
  int32_t label_count;
  char labels[10][80];
};
static_assert(sizeof(Header) == 1024 && offsetof(Header, imod_stamp) == 152 &&
              offsetof(Header, signature) == 208);

enum Code : uint8_t {
  Bytes = 0,
  Shorts = 1,
  Floats = 2,
  ComplexShorts = 3,
  ComplexFloats = 4,
  UnsignedShorts = 6,
  Halves = 12,
  Rgb = 16,
  Nibbles = 101
};

struct Mode {
  int32_t code;
  Type type;
  int bits;  // For each element of `type`.
};

constexpr Mode modes[] = {
    {Bytes, Type::I8, 8},
    {Shorts, Type::I16, 16},
    {Floats, Type::F32, 32},
    {ComplexFloats, Type::C32, 64},
    {UnsignedShorts, Type::U16, 16},
    {ComplexShorts, Type::C32, 32},
    {Halves, Type::F32, 16},
    {Rgb, Type::U8, 8},
    {Nibbles, Type::U8, 4},
};

constexpr int32_t image_stack = 0, one_volume = 1, first_volume_stack = 401, last_volume_stack = 630;
constexpr int32_t imod_stamp = 1146047817;
constexpr int32_t mrc2014 = 20140;
constexpr std::string_view interval_note = " interval ";

// Old files have no machine stamp, and some have a wrong one. But swapped bytes make small numbers large.
bool is_big_endian(const Header& header) {
  double as_read = 1;
  double swapped = 1;
  for (const uint32_t number : {header.extents[0], header.extents[1], header.extents[2], header.mode}) {
    as_read *= number + 1.0;
    swapped *= __builtin_bswap32(number) + 1.0;
  }
  return swapped < as_read;
}

// MRC2014 made bytes signed. Before it, IMOD's flag tells, or else the range that the header gives.
bool has_unsigned_bytes(const Header& header) {
  if (header.mode != Bytes || header.version / 10 == mrc2014 / 10) return false;
  return header.imod_stamp == imod_stamp ? (header.imod_flags & 1) == 0
                                         : header.least >= 0 && header.greatest > INT8_MAX;
}

// Of columns, rows or sections. 0 if unknown.
double spacing_of(const Header& header, int dimension) {
  const bool has_axes = std::ranges::is_permutation(header.cell_axes, std::array{1, 2, 3});
  const int axis = has_axes ? header.cell_axes[dimension] - 1 : dimension;
  return header.intervals[axis] > 0 ? static_cast<double>(header.cell_lengths[axis]) / header.intervals[axis]
                                    : 0;
}

// The format knows sections and stacks of them. A note may give the two other names, and T's spacing.
std::string leading_axes(std::string_view names) {
  std::string leading;
  for (const char name : {'T', 'C', 'Z'}) {
    if (names.find(name) != names.npos) leading += name;
  }
  return leading;
}

void apply_note(std::string_view note, FlatLayout& layout) {
  const std::string names = noted_axes(note, "YX");
  if (names.size() != layout.names.size() || !layout.names.ends_with('X')) return;
  layout.names = names;
  for (auto axis = layout.axes.begin(); const char name : leading_axes(names)) {
    if (name != 'Z') axis->spacing = 1;
    if (const size_t at = note.find(interval_note); name == 'T' && at != note.npos)
      std::from_chars(note.data() + at + interval_note.size(), note.data() + note.size(), axis->spacing);
    axis++->name = name;
  }
}

FlatLayout layout_of(const Header& header, const Mode& mode) {
  const auto [columns, rows, sections] = header.extents;
  const bool is_stack = header.space_group >= first_volume_stack && header.space_group <= last_volume_stack;
  const int32_t depth = is_stack ? header.intervals[2] : sections;
  if (depth < 1 || sections % depth != 0)
    fail("the header is damaged: {} sections are no stack of volumes of {}", sections, depth);
  FlatLayout layout{.axes = squeezed({{'T', sections / depth},
                                      {'Z', depth, spacing_of(header, 2)},
                                      {'Y', rows, spacing_of(header, 1)},
                                      {'X', columns, spacing_of(header, 0)},
                                      {'S', mode.code == Rgb ? 3 : 1}}),
                    .unit = std::isnormal(spacing_of(header, 0)) ? "angstrom" : "",
                    .type = has_unsigned_bytes(header) ? Type::U8 : mode.type};
  layout.names = Volume{.axes = layout.axes}.names();
  apply_note({header.labels[0], sizeof header.labels[0]}, layout);
  return layout;
}

// The low half of a byte comes first, and each row starts a new byte.
class NibbleReader {
 public:
  NibbleReader(ByteSource& source, int64_t columns) : source_(source), columns_(columns) {}

  void operator()(char* elements, int64_t count) {
    for (char& element : std::span(elements, count)) {
      if (column_ == 0) {
        row_.resize((columns_ + 1) / 2);
        source_.read(row_.data(), row_.size());
      }
      element = static_cast<char>(row_[column_ / 2] >> column_ % 2 * 4 & 15);
      if (++column_ == columns_) column_ = 0;
    }
  }

 private:
  ByteSource& source_;
  int64_t columns_;
  int64_t column_ = 0;
  std::vector<uint8_t> row_;
};

void read(const InputFile& file, VolumeSink& sink) {
  ByteSource source(file);
  Header header{};
  source.read(&header, sizeof header);
  const bool is_swapped = is_big_endian(header);
  if (is_swapped) swap_bytes({reinterpret_cast<char*>(&header), offsetof(Header, labels)}, 4);
  const auto [columns, rows, sections] = header.extents;
  const Mode* mode = std::ranges::find(modes, header.mode, &Mode::code);
  if (mode == std::end(modes) || std::min({columns, rows, sections}) < 1 || header.extended_bytes < 0) {
    fail("its header is not that of a known MRC file: the mode is {} and the size [{},{},{}]", header.mode,
         sections, rows, columns);
  }
  const FlatLayout layout = layout_of(header, *mode);
  source.skip_to(sizeof header + header.extended_bytes);
  source.require(std::ceil(columns / 8.0 * mode->bits) * (mode->code == Rgb ? 3 : 1) * rows * sections);

  const bool is_widened = mode->code == Halves || mode->code == ComplexShorts;
  std::vector<uint16_t> narrow;
  const auto read_words = [&](char* elements, int64_t count) {
    const size_t bytes = count * mode->bits / 8;
    if (is_widened) narrow.resize(bytes / 2);
    const std::span batch(is_widened ? reinterpret_cast<char*>(narrow.data()) : elements, bytes);
    source.read(batch.data(), batch.size());
    if (is_swapped) swap_bytes(batch, is_widened ? 2 : byte_size(real_type(mode->type)));
    if (mode->code == Halves) widen_halves(narrow, reinterpret_cast<float*>(elements));
    if (mode->code == ComplexShorts)
      convert_samples(Type::I16, narrow.data(), Type::F32, elements, narrow.size());
  };
  if (mode->code == Nibbles) {
    read_planes(layout, sink, NibbleReader(source, columns));
  } else {
    read_planes(layout, sink, read_words);
  }
  source.finish();
}

const Mode& mode_for(Array& samples) {
  const Type held = samples.type();
  const Type type = held == Type::U8       ? Type::U16
                    : byte_size(held) <= 2 ? held
                    : is_complex(held)     ? Type::C32
                                           : Type::F32;
  const Type part = real_type(held);
  if (held != Type::U8 &&
      !samples_fit(part, samples.read(), real_type(type), samples.bytes() / byte_size(part))) {
    throw Error(
        {}, fmt::format("MRC has no type {}, and 32-bit floats would round these values", type_name(held)),
        "write a .nii or .tif file, or round them yourself with `single(x)`");
  }
  return *std::ranges::find(modes, type, &Mode::type);
}

// Viewers take their contrast from these. A greatest below the least, and so on, say that they are unknown.
void set_statistics(Header& header, Array& samples, const Progress& progress) {
  header.least = 0, header.greatest = -1, header.mean = -2, header.deviation = -1;
  if (is_complex(samples.type())) return;
  // Separate lanes let the compiler use vector instructions. The shift keeps the variance accurate.
  constexpr int64_t lanes = 1024;
  const double shift = Number::load(samples.type(), samples.read()).as_double();
  std::array<double, lanes> values{}, lows{}, highs{}, sums{}, squares{};
  lows.fill(shift), highs.fill(shift);
  for (int64_t at = 0; at < samples.count(); at += lanes) {
    progress(0, samples.count());
    const int64_t count = std::min(lanes, samples.count() - at);
    convert_samples(samples.type(), samples.read() + at * byte_size(samples.type()), Type::F64, values.data(),
                    count);
    std::fill(values.begin() + count, values.end(), shift);
    for (int64_t k = 0; k < lanes; ++k) {
      lows[k] = values[k] < lows[k] ? values[k] : lows[k];
      highs[k] = values[k] > highs[k] ? values[k] : highs[k];
      sums[k] += values[k] - shift;
      squares[k] += (values[k] - shift) * (values[k] - shift);
    }
  }
  const auto mean_of = [&](const auto& totals) {
    return std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(samples.count());
  };
  const double mean = mean_of(sums);
  if (!std::isfinite(mean)) return;
  header.least = static_cast<float>(std::ranges::min(lows));
  header.greatest = static_cast<float>(std::ranges::max(highs));
  header.mean = static_cast<float>(shift + mean);
  header.deviation = static_cast<float>(std::sqrt(std::max(0.0, mean_of(squares) - mean * mean)));
}

void write(const Volume& volume, const OutputFile& file, const Progress& progress) {
  check_plane_is_last(volume, "MRC", false);
  const std::string leading = leading_axes(volume.names());
  const Axis x = volume.axis('X'), y = volume.axis('Y'), z = volume.axis('Z');
  const int64_t sections = volume.samples->count() / (y.extent * x.extent);
  if (leading.size() > 2 || sections > INT32_MAX)
    throw Error({}, fmt::format("MRC cannot hold the size {}", volume.samples->shape().text()),
                "write a .nii or .tif file");
  const Mode& mode = mode_for(*volume.samples);

  Header header{.mode = mode.code,
                .cell_angles = {90, 90, 90},
                .cell_axes = {1, 2, 3},
                .version = mrc2014 + 1,
                .signature = {'M', 'A', 'P', ' '},
                .machine = {0x44, 0x44},
                .label_count = 1};
  // A .mrcs file holds separate images.
  const bool is_volume = leading == "Z" && lower_case_extension(file.path) != ".mrcs";
  header.space_group = leading.size() == 2 ? first_volume_stack : is_volume ? one_volume : image_stack;
  const int64_t depth = header.space_group == image_stack ? 1 : volume.axis(leading.back()).extent;
  header.extents = {static_cast<int32_t>(x.extent), static_cast<int32_t>(y.extent),
                    static_cast<int32_t>(sections)};
  header.intervals = {header.extents[0], header.extents[1], static_cast<int32_t>(depth)};
  // Lengths of 0 say that the spacing is unknown.
  if (!volume.unit.empty() || x.spacing != 1 || y.spacing != 1 || z.spacing != 1) {
    for (int d = 0; const Axis& axis : {x, y, z}) {
      header.cell_lengths[d] =
          static_cast<float>(axis.spacing * angstroms_in(volume.unit) * header.intervals[d]);
      ++d;
    }
  }
  set_statistics(header, *volume.samples, progress);
  std::string note = axes_note(volume);
  if (leading.starts_with('T')) note += fmt::format("{}{}", interval_note, volume.axis('T').spacing);
  fmt::format("{:80}", note).copy(header.labels[0], sizeof header.labels[0]);
  write_planes(volume, leading, mode.type, {reinterpret_cast<const char*>(&header), sizeof header}, file,
               progress);
}

}  // namespace

const VolumeFormat qc_mrc_volumes{read, write};

}  // namespace qc
