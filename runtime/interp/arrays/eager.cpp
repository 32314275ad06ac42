#include "runtime/interp/arrays/eager.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "compiler/lower/reductions.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/interp/numbers.h"
#include "runtime/io/samples.h"

namespace qc::interp {
namespace {

// Slices and fills only move bytes.
template <size_t size>
void copy_elements(std::byte* to, const Layout& target, const std::byte* from, const Layout& source) {
  static constexpr std::array<std::byte, size> zero{};
  const int last = target.shape.rank - 1;
  const int64_t length = target.shape[last];
  const Layout::Axis& writes = target.axes[last];
  const Layout::Axis& reads = source.axes[last];
  for_each_row(target.shape, [&](const Position& row) {
    poll_interrupt();
    const int64_t target_row = target.offset(row) - writes.step(0);
    const int64_t source_row = source.offset(row) - reads.step(0);
    if (writes.stride == 1 && reads.stride == 1 && target_row >= 0 && source_row >= 0) {
      std::memmove(to + target_row * size, from + source_row * size, length * size);
      return;
    }
    for (int64_t i = 0; i < length; ++i) {
      const int64_t write = target_row + writes.step(i);
      const int64_t read = source_row + reads.step(i);
      if (write >= 0) std::memmove(to + write * size, read >= 0 ? from + read * size : zero.data(), size);
    }
  });
}

void copy_elements(Array& target, const Layout& layout, const std::byte* from, const Layout& source) {
  switch (byte_size(target.type())) {
    case 1: return copy_elements<1>(target.write(), layout, from, source);
    case 2: return copy_elements<2>(target.write(), layout, from, source);
    case 4: return copy_elements<4>(target.write(), layout, from, source);
    case 8: return copy_elements<8>(target.write(), layout, from, source);
    default: return copy_elements<16>(target.write(), layout, from, source);
  }
}

// A few elements of an array on a device are better fetched one by one.
bool is_plain_float_slice(const Term& term) {
  return term.kind == Term::Kind::Elements && term.array->type() == Type::F32 &&
         !term.array->device_memory() && term.layout.shape.rank > 0 && term.layout.is_regular();
}

template <class Visit>
void for_each_float(const Term& slice, const Visit& visit) {
  const Layout& layout = slice.layout;
  const int64_t length = layout.shape[layout.shape.rank - 1];
  const int64_t stride = layout.axes[layout.shape.rank - 1].stride;
  const float* items = samples<float>(*slice.array).data();
  for_each_row(layout.shape, [&](const Position& row) {
    poll_interrupt();
    // `get` tells a NaN from an element that was never written.
    for (int64_t i = 0, at = layout.offset(row); i < length; ++i, at += stride)
      visit(Number::of_real(std::isnan(items[at]) ? slice.array->get(at).real : items[at], Type::F32));
  });
}

template <class Visit>
void for_each_element(const Term& term, Type scalar, const Visit& visit) {
  if (term.type == Type::F32 && term.is_whole_array()) {
    for (const float item : samples<float>(*term.array)) visit(Number::of_real(item, Type::F32));
    return;
  }
  if (is_plain_float_slice(term)) return for_each_float(term, visit);
  const int last = term.shape().rank - 1;
  for_each_row(term.shape(), [&](Position position) {
    for (; position[last] < term.shape()[last]; ++position[last]) {
      poll_interrupt();
      visit(element_at(term, position, scalar));
    }
  });
}

// Extended precision keeps long sums of doubles accurate too.
std::complex<double> wide_sum(const Term& term, Type scalar) {
  std::complex<long double> total = 0;
  for_each_element(term, scalar,
                   [&](const Number& item) { total += std::complex<long double>(item.real, item.imag); });
  return std::complex<double>(total);
}

// The exponent is kept apart, so that it has no limit. `Wide` is double or complex.
template <class Wide>
std::complex<double> wide_product(const Term& term, Type scalar) {
  constexpr int step = 400;
  int64_t exponent = 0;
  const auto moderate = [&](Wide value) {
    for (;;) {
      const double size = std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
      const bool is_large = size > 0x1p400 && size < HUGE_VAL;
      if (!is_large && !(size < 0x1p-400 && size > 0)) return value;
      value *= is_large ? 0x1p-400 : 0x1p400;
      exponent += is_large ? step : -step;
    }
  };
  Wide total = 1;
  for_each_element(term, scalar, [&](const Number& item) {
    if constexpr (std::is_same_v<Wide, double>)
      total = moderate(total * moderate(item.real));
    else
      total = moderate(total * moderate({item.real, item.imag}));
  });
  const auto shift = static_cast<int>(std::clamp<int64_t>(exponent, -10 * step, 10 * step));
  return {std::ldexp(std::real(total), shift), std::ldexp(std::imag(total), shift)};
}

}  // namespace

Number fold_eagerly(Fn fn, const Term& term, Type scalar) {
  if (is_integer(term.type) || (fn != Fn::Add && fn != Fn::Mul)) {
    Number total = lower::fold_start(fn, term.type);
    for_each_element(term, scalar, [&](const Number& item) {
      const auto bits = static_cast<uint64_t>(total.integer);
      if (fn == Fn::Add || fn == Fn::Mul)
        total.integer = static_cast<int64_t>(fn == Fn::Add ? bits + item.integer : bits * item.integer);
      else
        total = convert(evaluate(fn, total, item, scalar), total.type);
    });
    return total;
  }
  const std::complex<double> total = fn == Fn::Add ? wide_sum(term, scalar)
                                     : is_complex(term.type)
                                         ? wide_product<std::complex<double>>(term, scalar)
                                         : wide_product<double>(term, scalar);
  return is_complex(term.type) ? Number::of_complex(total, Type::C64)
                               : Number::of_real(total.real(), Type::F64);
}

Number range_item(const Number& first, const Number& step, int64_t k) {
  if (is_integer(first.type)) {
    return Number::of_integer(first.integer + static_cast<uint64_t>(k) * step.integer, first.type);
  }
  const Number distance = Number::of_real(Number::of_real(k, first.type).real * step.real, first.type);
  return Number::of_real(first.real + distance.real, first.type);
}

Number element_at(const Term& term, const Position& position, Type scalar) {
  switch (term.kind) {
    case Term::Kind::Constant: return term.number;
    case Term::Kind::Elements: {
      const int64_t offset = term.layout.offset(position);
      return offset < 0 ? Number::of_integer(0, term.type) : term.array->get(offset);
    }
    case Term::Kind::Lookup: return term.array->get(element_at(term.operands[0], position, scalar).integer);
    case Term::Kind::Range: return range_item(term.number, term.step, term.layout.offset(position));
    case Term::Kind::Convert: return convert(element_at(term.operands[0], position, scalar), term.type);
    case Term::Kind::Apply: break;
  }
  std::array<Number, 3> arguments;
  const size_t count = term.operands.size();
  for (size_t i = 0; i < count; ++i) set_number(arguments[i], element_at(term.operands[i], position, scalar));
  return convert(evaluate(term.fn, std::span(arguments).first(count), scalar), term.type);
}

void store_eagerly(Array& target, const Layout& layout, const Term& term, Type scalar) {
  const bool is_on_device = target.device_memory() || (term.array && term.array->device_memory());
  const bool moves_bytes = !is_on_device || layout.shape.count() > threshold::few_elements();
  if (moves_bytes && term.kind == Term::Kind::Elements)
    return copy_elements(target, layout, term.array->read(), term.layout);
  if (moves_bytes && term.kind == Term::Kind::Constant) {
    std::array<std::byte, byte_size(Type::C64)> bytes{};
    term.number.store(bytes.data());
    return copy_elements(target, layout, bytes.data(), term.layout);
  }
  const int last = layout.shape.rank - 1;
  for_each_row(layout.shape, [&](Position position) {
    for (; position[last] < layout.shape[last]; ++position[last]) {
      poll_interrupt();
      const int64_t offset = layout.offset(position);
      if (offset >= 0) target.set(offset, element_at(term, position, scalar));
    }
  });
}

}  // namespace qc::interp
