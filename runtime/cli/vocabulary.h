// The words that need no definition, which the prompt and the language server offer.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace qc::cli {

struct Word {
  std::string_view name;
  std::string_view help;
};

std::span<const Word> keywords();
// Without their quote.
std::span<const Word> modifiers();
std::span<const Word> launch_parameters();
// Null if there is none.
const Word* find_word(std::span<const Word> words, std::string_view name);

// The functions and constants that need no import.
std::vector<std::string> library_names();

}  // namespace qc::cli
