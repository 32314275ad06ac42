// Numbers as people and spreadsheets write them.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace qc {

// Without the spaces around it.
std::string_view trimmed(std::string_view field);

// `decimal_mark` is '.' or ','. The other one, a space or an apostrophe may group the digits in threes.
// An empty field and the usual spellings of a missing value give NaN.
std::optional<double> read_number(std::string_view field, char decimal_mark);

// With either mark. A missing value is neither text nor a number.
bool is_text(std::string_view field);
bool is_number(std::string_view field);

// Such as #DIV/0! or #NAME?, in any language.
bool is_spreadsheet_error(std::string_view field);

// Any byte of a character outside ASCII counts as a letter.
bool has_letter(std::string_view field);
bool has_digit(std::string_view field);

// With the fewest digits that read back as the same number.
template <class T>
void append_number(std::string& text, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) {
      text += std::isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf";
      return;
    }
  }
  char digits[32];
  text.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
}

}  // namespace qc
