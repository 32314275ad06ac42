// Numbers as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

namespace qc {

// Without the spaces around it.
std::string_view trimmed(std::string_view field);

// `decimal_mark` is '.' or ','. The other one, a space or an apostrophe may group the digits in threes.
// An empty field and the usual spellings of a missing value give NaN.
std::optional<double> read_number(std::string_view field, char decimal_mark);

}  // namespace qc
