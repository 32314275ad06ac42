// volread and volwrite.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/support/shapes.h"
#include "compiler/support/spelling.h"
#include "runtime/builtins/files.h"
#include "runtime/builtins/format.h"
#include "runtime/builtins/tables.h"
#include "runtime/io/samples.h"
#include "runtime/io/volume.h"

namespace qc {
namespace {

Value info_of(const Volume& volume, Type scalar) {
  const auto spacing = std::make_shared<Array>(Type::F64, Shape{std::ssize(volume.axes)});
  std::ranges::transform(volume.axes, writable_samples<double>(*spacing).begin(), &Axis::spacing);
  auto info = std::make_shared<Object>();
  info->fields["axes"] = Value::of_string(volume.names());
  info->fields["spacing"] = convert_samples(spacing, scalar);
  info->fields["unit"] = Value::of_string(volume.unit);
  return info;
}

Results volread(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  const Type type = call.count() > 1 ? real_type_argument(call, 1, R"(a real element type such as "uint16")")
                                     : call.scalar();
  const VolumeFile file = read_volume(path, type, call.context.options().threads);
  warn_of(call, fmt::format("\"{}\"", call.string(0)), file.doubts);
  if (file.lost) warn_of_narrow_type(call, *file.lost, type);
  if (call.wanted < 2) return {file.volume.samples};
  return {file.volume.samples, info_of(file.volume, call.scalar())};
}

[[noreturn]] void reject_field(std::string_view name, std::string_view expected, const Value& value,
                               Type scalar, std::string fix) {
  const std::string found = value.string() ? fmt::format("\"{}\"", *value.string()) : describe(value, scalar);
  throw Error({}, fmt::format("`info.{}` must be {}, not {}", name, expected, found), std::move(fix));
}

void set_names(Volume& volume, const Value& value, Type scalar) {
  const std::string names = value.string() ? upper_case(*value.string()) : "";
  const auto occurs_once = [&](char name) { return std::ranges::count(names, name) == 1; };
  const size_t rank = volume.axes.size();
  if (names.size() != rank || std::ranges::count_if(axis_names, occurs_once) != std::ssize(names) ||
      !occurs_once('Y') || !occurs_once('X')) {
    reject_field("axes", fmt::format("{} different letters of {}, with Y and X among them", rank, axis_names),
                 value, scalar,
                 fmt::format("name each dimension of the size {}, as in \"{}\"",
                             volume.samples->shape().text(), volume.names()));
  }
  for (size_t d = 0; d < rank; ++d) volume.axes[d].name = names[d];
}

void set_spacing(Volume& volume, const Value& value, Type scalar) {
  const std::string fix =
      fmt::format("give a number above 0 for each of the axes {}, and 1 where it is unknown", volume.names());
  Array* spacing = value.array();
  if (!spacing || is_complex(spacing->type()) || spacing->count() != std::ssize(volume.axes))
    reject_field("spacing", fmt::format("a vec of {} numbers", volume.axes.size()), value, scalar, fix);
  for (int64_t d = 0; Axis & axis : volume.axes) {
    const Number item = spacing->get(d++);
    // A file should say 0.3, and not the 0.30000001 that a float makes of it.
    const std::string digits =
        item.type == Type::F32 ? fmt::format("{}", static_cast<float>(item.as_double())) : "";
    axis.spacing = item.as_double();
    std::from_chars(digits.data(), digits.data() + digits.size(), axis.spacing);
    if (!std::isnormal(static_cast<float>(axis.spacing)) || axis.spacing < 0)
      throw Error({}, fmt::format("`info.spacing` is {} for {}", item.text(), axis.name), fix);
  }
}

void set_unit(Volume& volume, const Value& value, Type scalar) {
  const LengthUnit length = length_unit(value.string() ? *value.string() : "");
  if (!value.string() || (length.unit.empty() && !value.string()->empty())) {
    reject_field("unit", R"("um", "mm", "nm", "angstrom" or "")", value, scalar,
                 R"(give the unit of the spacing of X, or "" if there is none)");
  }
  volume.unit = length.unit;
  for (Axis& axis : volume.axes) {
    if (axis.name == 'Z' || axis.name == 'Y' || axis.name == 'X') axis.spacing *= length.factor;
  }
}

Volume with_usual_axes(const ArrayPtr& samples) {
  constexpr std::string_view by_rank[] = {"YX", "YX", "ZYX", "ZCYX", "TZCYX", "TZCYXS"};
  const Shape shape = visible_shape(samples->shape());
  Volume volume{samples};
  for (int d = 0; const char name : by_rank[shape.rank - 1]) volume.axes.push_back({name, shape[d++]});
  return volume;
}

Results volwrite(const Call& call) {
  const std::filesystem::path path = path_argument(call, 0);
  Volume volume = with_usual_axes(call.array(1));
  if (call.count() > 2) {
    if (!call.arguments[2].object() || call.arguments[2].object()->is_array())
      call.reject(2, "an object with any of the fields axes, spacing and unit");
    const Fields& info = call.arguments[2].object()->fields;
    for (const std::string& name : info.names()) {
      if (name != "axes" && name != "spacing" && name != "unit") {
        throw Error({}, fmt::format("`volwrite` cannot store `info.{}`", name),
                    "the fields are `axes`, `spacing` and `unit`");
      }
    }
    if (info.contains("axes")) set_names(volume, info.at("axes"), call.scalar());
    if (info.contains("spacing")) set_spacing(volume, info.at("spacing"), call.scalar());
    if (info.contains("unit")) set_unit(volume, info.at("unit"), call.scalar());
  }
  write_volume(path, std::move(volume));
  return {};
}

}  // namespace

Builtins volume_builtins() {
  static constexpr Builtin table[] = {{"volread", 1, 2, volread}, {"volwrite", 2, 3, volwrite}};
  return table;
}

}  // namespace qc
