#include "runtime/devices/sites.h"

#include <cmath>

#include "compiler/support/comparison_text.h"

namespace qc {

std::string site_text(const ir::Site& site, std::span<const int64_t> values, std::span<const Number> params) {
  if (site.kind == ir::Site::Kind::Bounds) {
    std::vector<int64_t> extents;
    extents.reserve(site.extents.size());
    for (const ir::Size& extent : site.extents) extents.push_back(extent.evaluate(params));
    return out_of_bounds_message(site.pieces.front(), values.first(site.rank), Shape(extents));
  }
  std::string text = site.pieces.front();
  const bool compares = text.find(note_break) != std::string::npos;
  for (size_t i = 0; i < site.types.size(); ++i) {
    Number value = Number::of_integer(values[i], site.types[i]);
    if (site.pieces[i] == "+") {  // It joins the parts of a complex number.
      if (value.real < 0) text.back() = '-';
      value.real = std::abs(value.real);
    }
    text += (compares ? exact_text(value) : value.text()) + site.pieces[i + 1];
  }
  return text;
}

Error fault_error(const ir::Site& site, std::span<const int64_t> values, std::span<const Number> params) {
  Diagnostic fault{site.location, site_text(site, values, params)};
  for (size_t start = 0; (start = fault.message.rfind(note_break)) != std::string::npos;) {
    fault.notes.insert(fault.notes.begin(), {{}, fault.message.substr(start + note_break.size())});
    fault.message.resize(start);
  }
  return Error({std::move(fault)});
}

}  // namespace qc
