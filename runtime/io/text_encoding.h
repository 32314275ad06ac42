// The encodings and line ends of text files.
#pragma once

#include <string>
#include <string_view>

namespace qc {

// Between two of iconv's encodings. Throws an Error when `text` is not valid in the first.
std::string recode(std::string_view text, const char* from, const char* to);

// UTF-16 that has such a mark becomes UTF-8. Other bytes stay as they are.
std::string without_byte_order_mark(std::string file);

// With LF for each CRLF and CR.
std::string with_line_feeds(std::string text);

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

// As UTF-8, with `?` for the five bytes that mean nothing there.
std::string from_windows_1252(std::string text);

}  // namespace qc
