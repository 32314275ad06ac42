// How types, constants, names and the user's text are written in C.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "compiler/codegen/c/source.h"

namespace qc::codegen {

struct Keywords {
  std::string_view global, shared, no_alias, barrier, group_id, group_count, local_id, helper, seldom;
};
const Keywords& keywords(Dialect dialect);

std::string_view register_name(Type type);
std::string_view element_name(Type type);
std::string literal(ir::Value constant);

// Printable ASCII that cannot end a `//` comment or continue it on the next line.
std::string comment_text(std::string_view text);

// Calls `visit` with each identifier, keyword and number of `code` that is not in a `//` comment.
void for_each_word(std::string_view code, const std::function<void(std::string_view)>& visit);
bool mentions(std::string_view code, std::string_view name);

// Hands out identifiers: the wanted name where C, C++, OpenCL and CUDA allow it, else one like it.
class Names {
 public:
  std::string take(std::string_view wanted);
  // Makes the name that was taken last for `wanted` free again.
  void give_back(std::string_view wanted, const std::string& name);
  // A suffix keeps a function's name apart from the many built-in ones.
  std::string take_for_kernel(const std::string& wanted) {
    return take(wanted.ends_with("_kernel") ? wanted : wanted + "_kernel");
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> last_suffix_;
};

}  // namespace qc::codegen
