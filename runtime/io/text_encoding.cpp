#include "runtime/io/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>

#include "compiler/support/error.h"

namespace qc {

std::string recode(std::string_view text, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (converter == reinterpret_cast<iconv_t>(-1)) fail("this system cannot convert {} to {}", from, to);
  std::string result;
  char* source = const_cast<char*>(text.data());
  size_t unread = text.size();
  for (bool has_more = true; has_more;) {
    std::array<char, 1 << 16> part;
    char* target = part.data();
    size_t room = part.size();
    has_more = iconv(converter, &source, &unread, &target, &room) == size_t(-1) && errno == E2BIG;
    result.append(part.data(), target);
  }
  iconv_close(converter);
  if (unread != 0) fail("the text is not valid {}", from);
  return result;
}

std::string without_byte_order_mark(std::string file) {
  if (file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF")) return recode(file, "UTF-16", "UTF-8");
  if (file.starts_with("\xEF\xBB\xBF")) file.erase(0, 3);
  return file;
}

std::string with_line_feeds(std::string text) {
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool is_utf8(std::string_view text) {
  // A character's first byte has as many leading ones as it has bytes, and each further byte has one.
  int due = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x80 && due == 0) continue;
    const int ones = std::countl_one(byte);
    if (due > 0 ? ones != 1 : byte < 0xC2 || byte > 0xF4) return false;
    due = (due > 0 ? due : ones) - 1;
  }
  return due == 0;
}

std::string from_windows_1252(std::string text) {
  for (const char unassigned : {'\x81', '\x8D', '\x8F', '\x90', '\x9D'})
    std::ranges::replace(text, unassigned, '?');
  return recode(text, "WINDOWS-1252", "UTF-8");
}

}  // namespace qc
