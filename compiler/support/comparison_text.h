// The words in which a failed `assert` tells what it compared, on the host and in compiled code.
#pragma once

#include <string>
#include <string_view>

#include "compiler/support/elementwise.h"
#include "compiler/support/number.h"

namespace qc {

// In the text of a kernel's fault, each of these starts a note.
constexpr std::string_view note_break = "\n  note: ";

// Such as " <= "; empty unless `fn` is a comparison.
std::string_view comparison_text(Fn fn);

// As `print` writes it, but with as many digits as set it apart from its neighbours.
std::string exact_text(const Number& number);

}  // namespace qc
