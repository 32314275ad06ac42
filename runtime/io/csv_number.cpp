#include "runtime/io/csv_number.h"

#include <algorithm>

namespace qc {
namespace {

constexpr std::string_view unicode_minus = "\u2212";
constexpr std::string_view spaces[] = {" ", "\t", "\u00A0", "\u202F"};
constexpr std::string_view group_marks[] = {",", ".", "'", " ", "\u00A0", "\u202F", "\u2019"};
constexpr std::string_view missing_values[] = {"",     "NA",   "N/A",  "n/a",  "#N/A", "#NV",
                                               "#N/D", "<NA>", "NULL", "null", "None"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(unsigned char c) { return c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t count_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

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
  const auto is_visible = [](unsigned char c) { return c > ' ' && c < 0x80; };
  if (field.empty() || (is_visible(field.front()) && is_visible(field.back()))) return field;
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
  if (field[0] >= 'A' && field[0] <= 'z') return read_plain(field);  // Only Inf and NaN start so.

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

bool is_text(std::string_view field) { return !read_number(field, '.') && !read_number(field, ','); }

bool is_number(std::string_view field) { return has_digit(field) && !is_text(field); }

bool is_spreadsheet_error(std::string_view field) {
  if (field.starts_with("Err:")) return field.size() == 7 && count_digits(field.substr(4)) == 3;
  return field.size() > 3 && field[0] == '#' && (field.back() == '!' || field.back() == '?') &&
         std::ranges::none_of(field, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); });
}

bool has_letter(std::string_view field) { return std::ranges::any_of(field, is_letter); }

bool has_digit(std::string_view field) { return std::ranges::any_of(field, is_digit); }

}  // namespace qc
