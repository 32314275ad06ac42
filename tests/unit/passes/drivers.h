// How the cases of each NAME.ir call their pass.
#pragma once

#include <functional>
#include <map>

#include "compiler/ir/ir.h"

namespace qc::pass_tests {

struct Trial {
  std::map<std::string, int> settings;  // From the case's `with` line.
  std::vector<std::string> remarks;     // What the pass decided, apart from its kernel.

  int setting(const std::string& key, int otherwise = 0) const {
    return settings.contains(key) ? settings.at(key) : otherwise;
  }
};

using Driver = std::function<ir::Kernel(const ir::Kernel&, Trial&)>;

// By the name of the file.
const std::map<std::string, Driver>& drivers();

}  // namespace qc::pass_tests
