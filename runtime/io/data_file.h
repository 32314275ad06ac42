// What `load` reads from .npy, .npz, .mat and HDF5 files, and what `save` writes.
#pragma once

#include <filesystem>

#include "runtime/core/value.h"

namespace qc {

struct Loaded {
  Value value;
  std::string left_out;  // Names what qc cannot hold of it, if anything.
};

// The content tells the format. See Loading::pick for the variable.
Loaded load_value(const std::filesystem::path& path, const std::string& variable = {});

// The extension tells the format. In a .mat file, an object's fields are the variables, and any other value
// is x.
void save_value(const std::filesystem::path& path, const Value& value);

}  // namespace qc
