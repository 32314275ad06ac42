// Which file of the standard library defines which function, found without parsing.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/support/embedded.h"

namespace qc {

std::span<const EmbeddedFile> stdlib_files();

// A definition starts in the first column, and the overloads of a name share a file.
const std::map<std::string_view, const EmbeddedFile*>& library_index();

inline bool is_private_name(std::string_view name) { return name.starts_with('_'); }

// The public ones, in alphabetical order.
std::vector<std::string> library_function_names();

}  // namespace qc
