#include "runtime/interp/arrays/eager.h"

#include <cstring>

#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/interp/numbers.h"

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

}  // namespace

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
  return evaluate(term.fn, std::span(arguments).first(count), scalar);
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
