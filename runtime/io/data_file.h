// What `load` and `save` keep in .npy and .mat files.
#pragma once

#include <filesystem>

#include "runtime/core/value.h"

namespace qc {

// The content tells the format. Of a .mat file this gives the named variable; with no name, the only one, or
// else an object that has each as a field.
Value load_value(const std::filesystem::path& path, const std::string& variable = {});

// The extension tells the format. In a .mat file, an object's fields are the variables, and any other value
// is x.
void save_value(const std::filesystem::path& path, const Value& value);

}  // namespace qc
