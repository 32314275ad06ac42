// A line on stderr that shows how long work is going. Only a terminal gets it, and any other output erases
// it.
#pragma once

#include <cstdint>
#include <string_view>

namespace qc {

// Cheap enough to call in a loop: it redraws ten times a second at most.
void show_progress(std::string_view label, int64_t done, int64_t total);
void erase_progress();

}  // namespace qc
