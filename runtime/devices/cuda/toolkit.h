// Where CUDA's libraries are. A machine often has several toolkits, from the system, pip and conda.
#pragma once

#include <string>
#include <vector>

namespace qc::cuda {

// The ways to open a library such as "libnvrtc.so.12": that name, and its path in each toolkit that has it.
std::vector<std::string> places_of(const std::string& file);

}  // namespace qc::cuda
