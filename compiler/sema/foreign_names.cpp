#include "compiler/sema/foreign_names.h"

#include <algorithm>

#include "compiler/support/spelling.h"

namespace qc {
namespace {

constexpr std::string_view forms_and_video[] = {"form",     "vidopen", "vidreadframe", "vidwriteframe",
                                                "vidclose", "vidseek", "vidcreate",    "vidshow"};

constexpr std::pair<std::string_view, std::string_view> replacements[] = {
    {"length", "write `numel(x)`, or `size(x, d)` along dimension d"},
    {"len", "write `numel(x)`, or `size(x, d)` along dimension d"},
    {"fprintf", "write `printf`"},
    {"rem", "write `mod`, which has the sign of its first argument"},
    {"fix", "write `int(x)` to truncate"},
    {"fft", "write `fft1`"},
    {"ifft", "write `ifft1`"},
    {"eig", "write `[V, d] = symeig(A)` for a symmetric matrix"},
    {"dot", "write `dotprod`"},
    {"permute", "write `shuffledims`"},
    {"medfilt2", "write `immedfilt(x, radius)`"},
    {"imgaussfilt", "write `gaussian_filter(x, sigma)`"},
    {"padarray", "write `bound_extension(x, rows, columns, mode)`"},
    {"im2double", "divide by 255: `imread` gives the file's own values as `scalar`s"},
    {"imagesc", "write `imshow(x, [])`"},
    {"strcmp", "compare strings with `==`"},
    {"struct", "write `o = object()`, then `o.field = 1`"},
    {"bitand", "write `and(a, b)`"},
    {"bitor", "write `or(a, b)`"},
    {"bitxor", "write `xor(a, b)`"},
    {"bitshift", "write `shl(a, n)` or `shr(a, n)`"},
    {"nargin", "give a parameter a default instead: `function y = f(x, n = 5)`"},
    {"clc", "remove it: a script starts afresh"},
    {"clear", "remove it: a script starts afresh"},
    {"pos", "a kernel gets its position by naming a parameter `pos`, such as `pos : ivec2`"},
};

}  // namespace

Diagnostic explain_unknown_name(Location location, const std::string& name,
                                std::span<const std::string> known) {
  if (std::ranges::count(forms_and_video, name))
    return {location,
            fmt::format("`{}` belongs to Quasar's forms and video, which are not part of qc", name)};
  std::string fix = did_you_mean(name, known);
  for (const auto& [foreign, advice] : replacements)
    if (foreign == name) fix = advice;
  return {location, fmt::format("`{}` is not defined", name), fix};
}

}  // namespace qc
