// The spelling of names: their case, and the known name that a misspelt one is closest to.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace qc {

// Empty if no candidate is close enough to be a slip of the hand.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

// "did you mean `nearest`?" for a Diagnostic's fix, or empty.
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

// Only the letters of ASCII change.
std::string lower_case(std::string text);
std::string upper_case(std::string text);

}  // namespace qc
