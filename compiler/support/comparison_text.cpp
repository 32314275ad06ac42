#include "compiler/support/comparison_text.h"

#include <fmt/core.h>

#include <cmath>

namespace qc {

std::string_view comparison_text(Fn fn) {
  switch (fn) {
    case Fn::Eq: return " == ";
    case Fn::Ne: return " != ";
    case Fn::Lt: return " < ";
    case Fn::Le: return " <= ";
    case Fn::Gt: return " > ";
    case Fn::Ge: return " >= ";
    default: return {};
  }
}

std::string exact_text(const Number& number) {
  if (is_complex(number.type)) {
    const auto part = [&](double value) {
      return exact_text(Number::of_real(value, real_type(number.type)));
    };
    return fmt::format("{}{}{}i", part(number.real), number.imag < 0 ? '-' : '+',
                       part(std::abs(number.imag)));
  }
  if (is_integer(number.type) || std::isnan(number.real)) return number.text();
  return number.type == Type::F32 ? fmt::format("{}", static_cast<float>(number.real))
                                  : fmt::format("{}", number.real);
}

}  // namespace qc
