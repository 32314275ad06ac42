#pragma once

#include <string_view>

namespace qc {

constexpr std::string_view exif_signature{"Exif\0\0", 6};

// 1 to 8, from a block that starts with the signature. A block that is damaged or does not say gives 1.
int exif_orientation(std::string_view block);

}  // namespace qc
