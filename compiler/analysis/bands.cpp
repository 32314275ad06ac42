#include "compiler/analysis/bands.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/views.h"

namespace qc::analysis {
namespace {

using namespace ir;

// Stands for no bound. It is beyond any extent, and sums of it stay finite.
constexpr double far = 0x1p50;

Band scaled(const Band& band, double factor) {
  return {band.slope * factor, std::min(band.low * factor, band.high * factor),
          std::max(band.low * factor, band.high * factor)};
}

Band sum(const Band& a, const Band& b) { return {a.slope + b.slope, a.low + b.low, a.high + b.high}; }

Band widened(const Band& band, double below, double above) {
  return {band.slope, band.low - below, band.high + above};
}

}  // namespace

Interval Band::over(const Interval& coordinates) const {
  constexpr double rounding = 0x1p-8;  // More than a double loses on any offset.
  const double first = slope * static_cast<double>(coordinates.low);
  const double last = slope * static_cast<double>(coordinates.high);
  return {static_cast<int64_t>(std::ceil(std::clamp(std::min(first, last) + low - rounding, -far, far))),
          static_cast<int64_t>(std::floor(std::clamp(std::max(first, last) + high + rounding, -far, far)))};
}

Band Bands::operator()(Value value) {
  if (value.is_constant()) return level(value);
  if (const auto found = known_.find(value.id); found != known_.end()) return found->second;
  const Band plain = level(value);
  Band band = plain;
  // A value without bounds may have wrapped, saturated or become NaN on the way.
  if (const std::optional<Band> derived = magnitude(plain) < far ? derive(value) : std::nullopt) {
    const bool fits = is_float(value.type) ||
                      derived->over({0, static_cast<int64_t>(last_)}).within(Interval::of(value.type));
    if (fits && derived->high - derived->low <= plain.high - plain.low) band = *derived;
  }
  return known_[value.id] = band;
}

Band Bands::level(Value value) {
  const Interval range = bounds_.interval(value);
  if (value.type == Type::U64 || (is_float(value.type) && range.may_be_nan)) return {0, -far, far};
  const double low = is_float(value.type) ? range.least() : static_cast<double>(range.low);
  const double high = is_float(value.type) ? range.greatest() : static_cast<double>(range.high);
  return {0, std::clamp(low, -far, far), std::clamp(high, -far, far)};
}

double Bands::magnitude(const Band& band) const {
  return std::abs(band.slope) * last_ + std::max(std::abs(band.low), std::abs(band.high));
}

// The narrowest band of that slope around `band`.
Band Bands::tilted(const Band& band, double slope) const {
  const double drift = (band.slope - slope) * last_;
  return {slope, band.low + std::min(drift, 0.0), band.high + std::max(drift, 0.0)};
}

std::array<Band, 2> Bands::aligned(const Band& a, const Band& b) const {
  const double slope = a.slope == 0 || b.slope == 0 ? a.slope + b.slope : std::max(a.slope, b.slope);
  return {tilted(a, slope), tilted(b, slope)};
}

std::optional<Band> Bands::derive(Value value) {
  const std::optional<Affine> form = bounds_.affine(value);
  if (form && form->coefficient(value) == 0) {
    const auto constant = static_cast<double>(form->constant);
    Band band{0, constant, constant};
    for (const auto [term, coefficient] : form->terms) {
      const Band part = (*this)(term);
      if (magnitude(part) >= far) return std::nullopt;
      band = sum(band, scaled(part, static_cast<double>(coefficient)));
    }
    return band;
  }
  if (const Inst* loop = counted_by(bounds_.kernel, value)) {
    const auto [first, last] = aligned((*this)(ForOp(*loop).first()), (*this)(ForOp(*loop).last()));
    return Band{first.slope, first.low, std::max(first.low, last.high)};
  }
  const Inst* inst = bounds_.kernel.definition(value);
  if (!inst) return std::nullopt;
  if (inst->op == Op::Position)
    return inst->dimension() == dimension_ ? std::optional(Band{1}) : std::nullopt;
  if (inst->op == Op::Select || inst->op == Op::If) {
    const auto [a, b] = aligned((*this)(chosen(*inst, value, true)), (*this)(chosen(*inst, value, false)));
    return Band{a.slope, std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  const auto is_bounded = [&](Value operand) { return magnitude((*this)(operand)) < far; };
  if (!is_arithmetic(inst->op) || !std::ranges::all_of(inst->operands, is_bounded)) return std::nullopt;
  const std::optional<Band> exact = of_operation(*inst, value);
  if (!exact || !is_float(value.type)) return exact;
  const double rounding = magnitude(*exact) * (value.type == Type::F32 ? 0x1p-22 : 0x1p-50);
  return widened(*exact, rounding, rounding);
}

std::optional<Band> Bands::of_operation(const Inst& inst, Value value) {
  const Band a = (*this)(inst.operands.front());
  const Band b = inst.op == Op::Abs ? scaled(a, -1) : (*this)(inst.operands.back());
  const auto [left, right] = aligned(a, b);
  switch (inst.op) {
    case Op::Add: return sum(a, b);
    case Op::Sub: return sum(a, scaled(b, -1));
    case Op::Neg: return scaled(a, -1);
    case Op::Min: return Band{left.slope, std::min(left.low, right.low), std::min(left.high, right.high)};
    case Op::Abs:
    case Op::Max: return Band{left.slope, std::max(left.low, right.low), std::max(left.high, right.high)};
    case Op::Floor: return widened(a, 1, 0);
    case Op::Ceil: return widened(a, 0, 1);
    case Op::Round: return widened(a, 0.5, 0.5);
    case Op::Convert:
      if (is_float(value.type) || !is_float(inst.operands.front().type)) return a;
      return widened(a, 1, level(inst.operands.front()).low < 0);
    case Op::Mul:
    case Op::Div:
    case Op::Shl:
    case Op::Shr: return of_scaling(inst);
    default: return std::nullopt;
  }
}

std::optional<Band> Bands::of_scaling(const Inst& inst) {
  Value scaled_value = inst.operands.front();
  Value by = inst.operands.back();
  if (inst.op == Op::Mul && level(by).low != level(by).high) std::swap(scaled_value, by);
  const double factor = level(by).low;
  if (factor != level(by).high) return std::nullopt;
  const Band band = (*this)(scaled_value);
  if (inst.op == Op::Mul) return scaled(band, factor);
  if (inst.op == Op::Shl) return scaled(band, std::exp2(factor));
  const double divisor = inst.op == Op::Shr ? std::exp2(factor) : factor;
  if (divisor <= 0) return std::nullopt;
  const double remainder = is_float(by.type) ? 0 : 1 - 1 / divisor;
  const bool may_round_up = inst.op == Op::Div && level(scaled_value).low < 0;
  return widened(scaled(band, 1 / divisor), remainder, may_round_up ? remainder : 0);
}

}  // namespace qc::analysis
