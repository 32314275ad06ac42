#include "compiler/support/source.h"

#include <algorithm>

namespace qc {

std::string_view SourceFile::line(int number) const {
  std::string_view rest = text;
  for (int i = 1; i < number; ++i)
    rest.remove_prefix(std::min(rest.size() - 1, rest.find('\n')) + !rest.empty());
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::string Location::file_and_line() const { return (file ? file->path : "?") + ":" + std::to_string(line); }

}  // namespace qc
