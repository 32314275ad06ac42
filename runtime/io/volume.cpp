#include "runtime/io/volume.h"

#include <algorithm>

#include "compiler/support/spelling.h"

namespace qc {
namespace {

// Whether `name`, in any case and perhaps in the plural, is one of the words.
bool is_among(std::string_view name, std::string_view words) {
  std::string lower = lower_case(std::string(name));
  std::erase(lower, ' ');
  if (lower.size() > 2 && lower.ends_with('s') && static_cast<unsigned char>(lower[0]) < 128)
    lower.pop_back();
  return fmt::format(" {} ", words).find(' ' + lower + ' ') != std::string::npos;
}

}  // namespace

Axis Volume::axis(char name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? Axis{name, 1} : *found;
}

std::string Volume::names() const {
  std::string text;
  for (const Axis& axis : axes) text += axis.name;
  return text;
}

std::vector<Axis> squeezed(std::vector<Axis> axes) {
  std::erase_if(axes,
                [](const Axis& axis) { return axis.extent == 1 && axis.name != 'Y' && axis.name != 'X'; });
  return axes;
}

LengthUnit length_unit(std::string_view name) {
  // The micro sign and the angstrom sign each have a twin among the letters. \xB5 and \xC5 are Latin-1.
  static constexpr std::pair<std::string_view, LengthUnit> units[] = {
      {"um micron micrometer micrometre \u00B5m \u03BCm \xB5m \\u00b5m", {"um"}},
      {"mm millimeter millimetre", {"mm"}},
      {"nm nanometer nanometre", {"nm"}},
      {"angstrom a \u00C5 \u212B \xC5 \\u00c5", {"angstrom"}},
      {"pm picometer picometre", {"angstrom", 0.01}},
      {"cm centimeter centimetre", {"mm", 10}},
      {"m meter metre", {"mm", 1000}},
      {"in inch inche", {"mm", 25.4}},
  };
  for (const auto& [words, unit] : units) {
    if (is_among(name, words)) return unit;
  }
  return {};
}

double angstroms_in(std::string_view unit) {
  return unit == "mm" ? 1e7 : unit == "um" ? 1e4 : unit == "nm" ? 10 : 1;
}

double seconds_in(std::string_view name) {
  static constexpr std::pair<std::string_view, double> units[] = {
      {"ns nsec nanosecond", 1e-9},  {"us usec microsecond \u00B5s \u03BCs \xB5s \\u00b5", 1e-6},
      {"ms msec millisecond", 1e-3}, {"min minute", 60},
      {"h hr hour", 3600},           {"d day", 86400},
  };
  for (const auto& [words, seconds] : units) {
    if (is_among(name, words)) return seconds;
  }
  return 1;
}

bool has_dicom_signature(std::string_view head) {
  return head.size() >= 132 && head.substr(128, 4) == "DICM";
}

// The first tag is of group 2 or 8, and the letters of a type or a small length follow it.
bool starts_as_bare_dicom(std::string_view head) {
  if (head.size() < 8) return false;
  const auto is_letter = [&](int at) { return head[at] >= 'A' && head[at] <= 'Z'; };
  if (is_letter(4) && is_letter(5))
    return (head[0] == 0 || head[1] == 0) && (head[0] + head[1] == 2 || head[0] + head[1] == 8);
  return (head[0] == 2 || head[0] == 8) && head[1] == 0 && head[3] == 0 &&
         head.substr(5, 3) == std::string(3, 0);
}

}  // namespace qc
