#include "runtime/io/csv_number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

namespace qc {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view unicode_minus = "\u2212";
constexpr std::string_view spaces[] = {" ", "\t", "\u00A0", "\u202F"};
constexpr std::string_view group_marks[] = {",", ".", "'", " ", "\u00A0", "\u202F", "\u2019"};
constexpr std::string_view missing_values[] = {"",     "NA",   "N/A",  "n/a", "#N/A",
                                               "<NA>", "NULL", "null", "None"};

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t count_digits(std::string_view text) { return std::min(text.find_first_not_of(digits), text.size()); }

std::optional<double> read_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc{}) return value;
  const bool tiny = text.find("e-") != text.npos || text.find("E-") != text.npos || text.find("0.") < 2;
  return std::copysign(tiny ? 0 : INFINITY, text.starts_with('-') ? -1 : 1);
}

// Moves the whole part of a number from `text` to `plain`, without its group marks.
void take_whole_part(std::string_view& text, char decimal_mark, std::string& plain) {
  const size_t leading = count_digits(text);
  const bool may_be_grouped = leading >= 1 && leading <= 3 && text[0] != '0';
  plain += text.substr(0, leading);
  text.remove_prefix(leading);
  const auto* mark =
      std::ranges::find_if(group_marks, [&](auto m) { return m[0] != decimal_mark && text.starts_with(m); });
  if (!may_be_grouped || mark == std::end(group_marks)) return;
  while (text.starts_with(*mark) && count_digits(text.substr(mark->size())) == 3) {
    plain += text.substr(mark->size(), 3);
    text.remove_prefix(mark->size() + 3);
  }
}

}  // namespace

std::string_view trimmed(std::string_view field) {
  for (size_t before = 0; before != field.size();) {
    before = field.size();
    for (const std::string_view space : spaces) {
      consume(field, space);
      if (field.ends_with(space)) field.remove_suffix(space.size());
    }
  }
  return field;
}

std::optional<double> read_number(std::string_view field, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> value = read_plain(field)) return value;
  }
  if (std::ranges::find(missing_values, field) != std::end(missing_values)) return NAN;

  std::string plain = consume(field, "-") || consume(field, unicode_minus) ? "-" : "";
  if (plain.empty()) consume(field, "+");
  if (field.starts_with('-')) return std::nullopt;
  take_whole_part(field, decimal_mark, plain);
  for (const char c : field) {
    if (c == '.' && decimal_mark != '.') return std::nullopt;
    plain += c == decimal_mark ? '.' : c == 'D' || c == 'd' ? 'e' : c;  // Fortran writes 1D-3.
  }
  return read_plain(plain);
}

}  // namespace qc
