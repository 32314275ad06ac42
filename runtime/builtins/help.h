// The library's documentation, from the doc comments in stdlib/.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace qc {

// One comment, which may cover several functions.
struct LibraryDoc {
  std::vector<std::string> usages;
  std::vector<std::string> names;
  std::string body;  // Markdown.

  void add_usage(const std::string& usage);
  std::vector<std::string> usages_of(std::string_view name) const;
};

// Null for a name that is not in the library.
const LibraryDoc* find_library_doc(std::string_view name);

// The usage, description and example of a function; for an empty name, a list of all functions by topic.
// Throws an Error for a name that is not in the library.
std::string help_text(std::string_view name);

// How a function of the library is called, as the fix for a wrong call. Empty for any other name.
std::string usage_fix(std::string_view name);

}  // namespace qc
