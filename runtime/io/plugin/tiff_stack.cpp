#include "runtime/io/plugin/tiff_stack.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "compiler/support/spelling.h"

namespace qc {
namespace {

constexpr int64_t max_pages = INT32_MAX;

bool has_axis(const std::vector<Axis>& axes, char name) {
  return std::ranges::find(axes, name, &Axis::name) != axes.end();
}

// One unnamed axis is Z, two are ZC and three TZC, as for `volwrite`.
void name_the_rest(std::vector<Axis>& axes) {
  if (axes.size() > max_rank) fail("it has {} dimensions, and the limit is {}", axes.size(), max_rank);
  std::string names;
  for (const char name : {'Z', 'C', 'T', 'S'}) {
    if (!has_axis(axes, name)) names += name;
  }
  names.resize(std::ranges::count(axes, '?', &Axis::name));
  std::ranges::sort(names, {}, [](char name) { return axis_names.find(name); });
  auto name = names.begin();
  for (Axis& axis : axes) {
    if (axis.name == '?') axis.name = *name++;
  }
}

// Zeiss stores the channels as the samples of a page.
TiffStack with_samples_as_channels(TiffStack page) {
  std::ranges::find(page.axes, 'S', &Axis::name)->name = 'C';
  return page;
}

int64_t samples_of(const TiffStack& page) {
  return has_axis(page.axes, 'S') ? std::ranges::find(page.axes, 'S', &Axis::name)->extent : 1;
}

// Lines of KEY=VALUE.
class ImagejText {
 public:
  explicit ImagejText(std::string_view text) : text_(text) {}

  std::string_view operator[](std::string_view key) const {
    const size_t at = text_.find(fmt::format("\n{}=", key));
    if (at == text_.npos) return {};
    const std::string_view rest = text_.substr(at + key.size() + 2);
    return rest.substr(0, rest.find_first_of("\r\n"));
  }

  template <class T>
  T number(std::string_view key) const {
    const std::string_view digits = (*this)[key];
    T value = 1;
    if (std::from_chars(digits.begin(), digits.end(), value).ec == std::errc::result_out_of_range)
      fail("its ImageJ description is damaged: `{}` is out of range", key);
    return value;
  }

  // Java writes µ as \u00B5.
  std::string unit(std::string_view key, const std::string& otherwise) const {
    const std::string name((*this)[key]);
    if (name.empty()) return otherwise;
    const nlohmann::json unescaped = nlohmann::json::parse('"' + name + '"', nullptr, false);
    return unescaped.is_string() ? unescaped.get<std::string>() : name;
  }

 private:
  std::string_view text_;
};

// Takes the extents of `page` off the end of `shape`, and gives the rest. Extents of 1 are passed over.
std::optional<std::vector<Axis>> outside_page(std::vector<Axis> shape, const TiffStack& page) {
  std::erase_if(shape, [](const Axis& axis) { return axis.extent == 1; });
  for (auto axis = page.axes.rbegin(); axis != page.axes.rend(); ++axis) {
    if (axis->extent == 1) continue;
    if (shape.empty() || shape.back().extent != axis->extent) return std::nullopt;
    shape.pop_back();
  }
  return shape;
}

template <class T>
T field_at(std::string_view record, size_t offset) {
  T value{};
  if (offset + sizeof value <= record.size()) std::memcpy(&value, &record[offset], sizeof value);
  return value;
}

}  // namespace

void TiffStack::set_lengths(const Length& z, const Length& y, const Length& x) {
  unit = length_unit(x.unit).unit;
  for (Axis& axis : axes) {
    const Length* length = axis.name == 'Z' ? &z : axis.name == 'Y' ? &y : axis.name == 'X' ? &x : nullptr;
    if (!length) continue;
    const LengthUnit own = length_unit(length->unit);
    axis.spacing = std::abs(length->value) * own.factor;
    if (!own.unit.empty() && !unit.empty()) axis.spacing *= angstroms_in(own.unit) / angstroms_in(unit);
  }
}

TiffStack TiffStack::stacked(std::vector<Axis> outer) const {
  TiffStack stack{.axes = squeezed(std::move(outer)), .unit = unit};
  for (Axis& axis : stack.axes) {
    if (axis.extent < 1 || axis.extent > max_pages / stack.pages)
      fail("its description is damaged: it claims a dimension of {} pages", axis.extent);
    stack.pages *= axis.extent;
    if (has_axis(axes, axis.name)) axis.name = '?';
  }
  stack.axes.insert(stack.axes.end(), axes.begin(), axes.end());
  name_the_rest(stack.axes);
  return stack;
}

bool is_imagej_description(std::string_view text) {
  return text.starts_with("ImageJ=") || text.starts_with("SCIFIO=");
}

std::optional<TiffStack> imagej_stack(std::string_view text, const TiffStack& page, const ImagejTags& tags) {
  const ImagejText fields(text);
  auto images = fields.number<int64_t>("images");
  std::vector<Axis> outer{{'T', fields.number<int64_t>("frames"),
                           fields.number<double>("finterval") * seconds_in(fields["tunit"])},
                          {'Z', fields.number<int64_t>("slices")},
                          {'C', fields.number<int64_t>("channels")}};
  for (Axis& axis : outer) axis.extent += axis.extent == 0;  // As in ImageJ.
  const double times_and_slices = static_cast<double>(outer[0].extent) * static_cast<double>(outer[1].extent);
  // Only ImageJ's pages of 24-bit RGB can be channels. Bio-Formats, which names no version, counts samples.
  const bool counts_samples =
      samples_of(page) > 1 && outer[2].extent == samples_of(page) &&
      (page.axes.front().name == 'S' || tags.bits > 8 || text.starts_with("ImageJ=\n") ||
       times_and_slices == static_cast<double>(images));
  if (counts_samples) {
    if (times_and_slices * static_cast<double>(outer[2].extent) == static_cast<double>(images))
      images /= outer[2].extent;
    outer[2].extent = 1;
  }
  if (times_and_slices == 1 && outer[2].extent == 1) outer[1].extent = images;
  // The order names the fastest axis first.
  const std::string_view order = fields["order"];
  if (std::ranges::is_permutation(order, std::string_view("czt")))
    std::ranges::sort(outer, std::greater(),
                      [&](const Axis& axis) { return order.find(axis.name - 'A' + 'a'); });

  TiffStack stack = page.stacked(outer);
  // As in ImageJ, dimensions that do not add up to the images are dropped.
  if (images > stack.pages) stack = page.stacked({{'Z', images}});
  const std::string unit = fields.unit("unit", tags.unit);
  stack.set_lengths(
      {fields.number<double>("spacing"), fields["spacing"].empty() ? "" : fields.unit("zunit", unit)},
      {tags.height, fields.unit("yunit", unit)}, {tags.width, unit});
  return stack;
}

std::optional<TiffStack> shaped_stack(std::string_view text, const TiffStack& page) {
  // Until 2015 it was shape=(2,3,4).
  const bool is_old = text.starts_with("shape=(") && text.ends_with(')');
  if (!is_old && !text.starts_with('{')) return std::nullopt;
  nlohmann::json fields = nlohmann::json::parse(
      is_old ? fmt::format(R"({{"shape":[{}]}})", text.substr(7, text.size() - 8)) : std::string(text),
      nullptr, false);
  if (!fields.is_object() || !fields["shape"].is_array()) return std::nullopt;
  const auto text_of = [&](const char* key) {
    return fields[key].is_string() ? fields[key].get<std::string>() : "";
  };
  const nlohmann::json& shape = fields["shape"];
  const nlohmann::json& spacing = fields["spacing"];
  std::vector<Axis> axes;
  for (const nlohmann::json& extent : shape) {
    if (!extent.is_number_integer()) return std::nullopt;
    axes.push_back({'?', extent.get<int64_t>()});
  }
  const std::optional<std::vector<Axis>> outer = outside_page(axes, page);
  if (!outer) return std::nullopt;
  TiffStack stack = page.stacked(*outer);
  stack.is_run = fields["truncated"] == true;

  const std::string names = upper_case(text_of("axes"));
  if (names.size() != axes.size() || names.find('Y') == names.npos || names.find('X') == names.npos)
    return stack;
  const bool has_spacing = spacing.is_array() && spacing.size() == axes.size();
  const LengthUnit unit = length_unit(text_of("unit"));
  for (size_t d = 0; d < axes.size(); ++d) {
    if (axis_names.find(names[d]) != axis_names.npos && names.find(names[d]) == d) axes[d].name = names[d];
    if (has_spacing && spacing[d].is_number()) {
      const bool is_length = names[d] == 'Z' || names[d] == 'Y' || names[d] == 'X';
      axes[d].spacing = spacing[d].get<double>() * (is_length ? unit.factor : 1);
    } else if (has_axis(page.axes, axes[d].name)) {
      axes[d].spacing = std::ranges::find(page.axes, axes[d].name, &Axis::name)->spacing;
    }
  }
  stack.axes = squeezed(axes);
  name_the_rest(stack.axes);
  if (has_spacing) stack.unit = unit.unit;
  return stack;
}

std::optional<TiffStack> lsm_stack(std::string_view record, const TiffStack& page) {
  record = record.substr(0, field_at<uint32_t>(record, 4));
  const auto extent = [&](size_t offset) { return std::max<int64_t>(1, field_at<int32_t>(record, offset)); };
  const auto length = [&](size_t offset) {
    return TiffStack::Length{1e6 * field_at<double>(record, offset), "um"};
  };
  // The other kinds of scan go along a line, so that the rows of a page are depths or times.
  const auto scan = field_at<uint16_t>(record, 88);
  if (record.size() < 120 || (scan != 0 && scan != 3 && scan != 6 && scan != 7)) return std::nullopt;
  const int64_t positions = extent(264) * extent(268);
  TiffStack stack =
      (samples_of(page) > 1 ? with_samples_as_channels(page) : page)
          .stacked({{'?', positions}, {'T', extent(24), field_at<double>(record, 112)}, {'Z', extent(16)}});
  stack.set_lengths(extent(16) > 1 ? length(56) : TiffStack::Length{}, length(48), length(40));
  return stack;
}

std::optional<TiffStack> stk_stack(uint64_t pages, bool has_distance, const TiffStack& page) {
  return page.stacked({{has_distance ? 'Z' : 'T', static_cast<int64_t>(pages)}});
}

std::string imagej_description(const Volume& volume) {
  const Axis time = volume.axis('T');
  const Axis depth = volume.axis('Z');
  const int64_t channels = volume.axis('C').extent;
  std::string text = fmt::format("ImageJ=1.11a\nimages={}\n", time.extent * depth.extent * channels);
  if (channels > 1) text += fmt::format("channels={}\n", channels);
  if (depth.extent > 1) text += fmt::format("slices={}\nspacing={}\n", depth.extent, depth.spacing);
  if (time.extent > 1) text += fmt::format("frames={}\nfinterval={}\n", time.extent, time.spacing);
  text += volume.axis('S').extent > 1 ? "hyperstack=true\n" : "hyperstack=true\nmode=grayscale\n";
  if (!volume.unit.empty()) text += fmt::format("unit={}\n", volume.unit);
  return text;
}

std::string shaped_description(const Volume& volume) {
  nlohmann::json fields;
  for (const Axis& axis : volume.axes) {
    fields["shape"].push_back(axis.extent);
    fields["spacing"].push_back(axis.spacing);
  }
  fields["axes"] = volume.names();
  fields["unit"] = volume.unit;
  return fields.dump();
}

}  // namespace qc
