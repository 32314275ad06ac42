#pragma once

#include <string>

#include "runtime/core/array.h"

namespace qc {

// Appends the escape sequence that draws `rgb`, with a palette chosen for it. The pixels are dithered in
// place.
extern "C" [[gnu::visibility("default")]] void qc_sixel(Array& rgb, std::string& text);

}  // namespace qc
