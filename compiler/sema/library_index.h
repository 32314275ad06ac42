// Which file of the standard library defines which function, found without parsing.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/support/embedded.h"

namespace qc {

std::span<const EmbeddedFile> stdlib_files();

// The parts of the library that need an import. Only the library can import those with private names.
std::span<const EmbeddedFile> module_files();
const EmbeddedFile* find_module(std::string_view file_name);

// The public module whose import gives this function or variable, or null.
const EmbeddedFile* module_offering(std::string_view name);

// A definition starts in the first column, and the overloads of a name share a file.
const std::map<std::string_view, const EmbeddedFile*>& library_index();

inline bool is_private_name(std::string_view name) { return name.starts_with('_'); }

// The public ones, in alphabetical order.
std::vector<std::string> library_function_names();

}  // namespace qc
