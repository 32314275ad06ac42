#include "runtime/launch/warner.h"

#include <algorithm>

#include "compiler/support/shapes.h"
#include "runtime/core/console.h"

namespace qc {

void Warner::warn(Diagnostic warning) {
  if (std::ranges::count(warned_, warning.location) > 0) return;
  warned_.push_back(warning.location);
  warning.is_warning = true;
  report(warning);
}

void Warner::warn_of_lowering(std::span<const Diagnostic> warnings, bool is_quasar) {
  for (const Diagnostic& warning : warnings) {
    if (!is_quasar || warning.message != vec_as_column_warning().message) warn(warning);
  }
}

void Warner::examine(analysis::Warnings& warnings, std::span<const Number> params,
                     std::span<Array* const> buffers, const analysis::PositionNamer& namer) {
  // A kernel sees a complex element as two.
  const auto element = [&](int buffer, int64_t offset) {
    Array& array = *buffers[buffer];
    const Type part = real_type(array.type());
    return Number::load(
        part, array.read(offset / (is_complex(array.type()) ? 2 : 1), 1) + offset * byte_size(part));
  };
  for (const Diagnostic& warning : warnings.examine({params, element, namer})) warn(warning);
}

}  // namespace qc
