#include "runtime/builtins/unwritten.h"

#include <algorithm>

#include "compiler/analysis/race.h"
#include "runtime/core/unwritten.h"

namespace qc {

void require_written(Array& array, std::string_view reader) {
  const std::byte* elements = array.read();
  for (int64_t i = 0; i < array.count(); ++i) {
    if (!is_unwritten(array.type(), elements + i * byte_size(array.type()))) continue;
    const analysis::Coordinates index = analysis::unflatten(i, array.shape());
    throw Error(
        {},
        fmt::format("{} reads element {}, which is uninitialised: nothing has written it since `uninit` "
                    "made the array",
                    reader, Shape(std::span(index).first(array.rank())).text()),
        "write it first, or use `zeros`");
  }
}

void require_written(const Call& call) {
  constexpr std::string_view reads_no_element[] = {"size",     "numel",       "ndims",    "isempty",
                                                   "isscalar", "type",        "copy",     "reshape",
                                                   "lincell",  "parallel_do", "serial_do"};
  if (call.name.starts_with('_') || std::ranges::count(reads_no_element, call.name) > 0) return;
  for (const Value& argument : call.arguments) {
    if (argument.array()) require_written(*argument.array(), fmt::format("`{}`", call.name));
  }
}

}  // namespace qc
