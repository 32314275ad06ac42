#include "runtime/io/text_encoding.h"

#include <iconv.h>

#include "compiler/support/error.h"

namespace qc {

std::string recode(std::string_view text, const char* from, const char* to) {
  std::string result(4 * text.size(), '\0');
  char* source = const_cast<char*>(text.data());
  char* target = result.data();
  size_t unread = text.size();
  size_t room = result.size();
  iconv_t converter = iconv_open(to, from);
  if (converter == reinterpret_cast<iconv_t>(-1)) fail("this system cannot convert {} to {}", from, to);
  iconv(converter, &source, &unread, &target, &room);
  iconv_close(converter);
  if (unread != 0) fail("the text is not valid {}", from);
  result.resize(result.size() - room);
  return result;
}

}  // namespace qc
