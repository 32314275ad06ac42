// For --explain: says where a large array leaves the GPU, and why.
#include <algorithm>

#include "compiler/support/thresholds.h"
#include "runtime/builtins/tables.h"
#include "runtime/core/console.h"
#include "runtime/interp/interpreter.h"

namespace qc::interp {
namespace {

using Kind = HostWork::Kind;

// What is printed, drawn or saved has to come to the host.
bool is_output(std::string_view builtin) {
  return std::ranges::any_of(
      std::array{text_builtins(), file_builtins(), figure_builtins()},
      [&](Builtins table) { return std::ranges::count(table, builtin, &Builtin::name) > 0; });
}

std::string bytes_text(size_t bytes) {
  return bytes < (1 << 20) ? fmt::format("{} bytes", bytes)
                           : fmt::format("{} MiB", (bytes + (1 << 19)) >> 20);
}

// `function` is the one of the library that the user's line called, if any.
std::string reason(Kind kind, std::string_view function) {
  if (kind == Kind::Eviction) return "the GPU's memory is full; drop the arrays that are no longer needed";
  if (function == "*") return "this matrix product works on the CPU";
  if (!function.empty()) return fmt::format("`{}` works on the CPU", function);
  switch (kind) {
    case Kind::Loop:
      return "this loop runs on the CPU; only a parallel loop of many iterations stays on the GPU";
    case Kind::Snapshot:
      return "this loop may fail and must then be undone; prove its indices inside, or give its arrays a "
             "boundary mode";
    case Kind::Elements:
      return "interpreted code goes through it piece by piece; a parallel loop or an expression of whole "
             "arrays "
             "stays on the GPU";
    default: return "this statement is interpreted; indexing by ranges, or a parallel loop, stays on the GPU";
  }
}

}  // namespace

void Interpreter::explain_download(const Array& array, size_t bytes, Kind kind, std::string_view builtin) {
  if (!context_.options().explain || static_cast<int64_t>(bytes) < threshold::explained_download_bytes())
    return;
  const Location place = users_place();
  if (!place || (kind == Kind::Builtin && is_output(builtin))) return;
  std::string_view function = builtin;
  for (auto call = calls_.rbegin(); call != calls_.rend() && call->function->location.file->is_library;
       ++call) {
    if (!call->function->name.empty() && !call->function->name.starts_with('_'))
      function = call->function->name;
  }
  const std::string why = reason(kind, function.starts_with('_') ? "" : function);
  if (!explained_downloads_.insert(place.file_and_line() + why).second) return;
  write_message(fmt::format("{}: host: copies {} of an array of size {} from the GPU, as {}\n",
                            place.file_and_line(), bytes_text(bytes), visible_shape(array.shape()).text(),
                            why));
}

}  // namespace qc::interp
