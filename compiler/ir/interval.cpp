#include "compiler/ir/interval.h"

#include <algorithm>

namespace qc::ir {
namespace {

using Wide = __int128;

Interval hull(std::initializer_list<Wide> values) {
  const auto [low, high] = std::minmax(values);
  const Interval all;
  if (low <= all.low || high >= all.high) return all;
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Interval bitwise_range(Op op, const Interval& a, const Interval& b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0)) {
    return {0, a.low < 0 ? b.high : b.low < 0 ? a.high : std::min(a.high, b.high)};
  }
  if (a.low < 0 || b.low < 0) return {};
  return hull({0, (Wide{1} << std::bit_width(static_cast<uint64_t>(a.high | b.high))) - 1});
}

}  // namespace

Interval unwrapped_range(Op op, std::span<const Interval> operands) {
  const Interval& a = operands.front();
  const Interval& b = operands.back();
  const Wide low = a.low;
  const Wide high = a.high;
  switch (op) {
    case Op::Add: return hull({low + b.low, high + b.high});
    case Op::Sub: return hull({low - b.high, high - b.low});
    case Op::Mul: return hull({low * b.low, low * b.high, high * b.low, high * b.high});
    case Op::Neg: return hull({-low, -high});
    case Op::Abs: return hull({std::max({low, -high, Wide{0}}), std::max(-low, high)});
    case Op::Div:
      return b.low > 0 ? hull({low / b.low, low / b.high, high / b.low, high / b.high}) : Interval{};
    case Op::Rem: {
      const Wide most = std::max({-Wide{b.low}, Wide{b.high}, Wide{1}}) - 1;
      return hull({std::clamp(low, -most, Wide{0}), std::clamp(high, Wide{0}, most)});
    }
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise_range(op, a, b);
    case Op::Shr:
      return b.within(0, 63) ? hull({low >> b.low, low >> b.high, high >> b.low, high >> b.high})
                             : Interval{};
    case Op::Select: return {std::min(operands[1].low, b.low), std::max(operands[1].high, b.high)};
    case Op::Convert:
    case Op::Broadcast:
    case Op::Extract: return a;
    default: return {};
  }
}

Interval result_range(Op op, Type type, std::span<const Interval> operands) {
  const Interval all = Interval::of(type);
  if (operands.empty() || !is_integer(type) || type == Type::U64) return all;
  const Interval range = unwrapped_range(op, operands);
  return range.within(all) ? range : all;
}

std::optional<bool> decide(Op comparison, const Interval& a, const Interval& b) {
  if (a.high < b.low) return comparison != Op::Eq;
  if (a.low > b.high) return comparison == Op::Ne;
  if (comparison == Op::Le && a.high == b.low) return true;
  if (comparison == Op::Lt && a.low == b.high) return false;
  if (a.low == b.high && a.high == b.low) return comparison == Op::Eq;
  return std::nullopt;
}

}  // namespace qc::ir
