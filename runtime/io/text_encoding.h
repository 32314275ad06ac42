#pragma once

#include <string>
#include <string_view>

namespace qc {

// Between two of iconv's encodings. Throws an Error when `text` is not valid in the first.
std::string recode(std::string_view text, const char* from, const char* to);

}  // namespace qc
