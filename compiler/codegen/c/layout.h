// Where the lines of C break.
#pragma once

#include <string>
#include <string_view>

namespace qc::codegen {

// The statement, indented and ended, on as many lines as keep it within the page.
std::string laid_out(std::string_view statement, size_t indent);

// From the brace that ends the first side of an `if`. `otherwise` is the text of the other side, if any.
std::string end_of_branch(std::string_view otherwise, size_t indent);

}  // namespace qc::codegen
