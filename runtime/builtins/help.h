// The library's documentation, from the doc comments in stdlib/.
#pragma once

#include <string>
#include <string_view>

namespace qc {

// The usage, description and example of a function; for an empty name, a list of all functions by topic.
// Throws an Error for a name that is not in the library.
std::string help_text(std::string_view name);

// How a function of the library is called, as the fix for a wrong call. Empty for any other name.
std::string usage_fix(std::string_view name);

}  // namespace qc
