#include "compiler/lower/order.h"

#include <cmath>

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

// Batcher's odd-even merge sort, for any number of items.
template <class Exchange>
void run_network(std::vector<Element>& items, const Exchange& exchange) {
  const size_t count = items.size();
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t gap = run; gap >= 1; gap /= 2) {
      for (size_t start = gap % run; start + gap < count; start += 2 * gap) {
        for (size_t i = start; i < start + gap && i + gap < count; ++i) {
          if (i / (2 * run) == (i + gap) / (2 * run)) exchange(items[i].real, items[i + gap].real);
        }
      }
    }
  }
}

}  // namespace

std::vector<Element> sorted(ir::Builder& b, std::vector<Element> items) {
  run_network(items, [&](Value& low, Value& high) {
    const Value swaps = b.op(Op::Or, b.op(Op::Lt, high, low), b.op(Op::Ne, low, low));
    std::tie(low, high) = std::pair(b.select(swaps, high, low), b.select(swaps, low, high));
  });
  return items;
}

Element median(ir::Builder& b, std::vector<Element> items, Type scalar) {
  const Type type = is_float(items[0].type) ? items[0].type : scalar;
  Value has_nan = ir::boolean(false);
  for (Element& item : items) {
    item.real = b.convert(item.real, ir::register_type(item.type));
    has_nan = b.op(Op::Or, has_nan, b.op(Op::Ne, item.real, item.real));
  }
  run_network(items, [&](Value& low, Value& high) {
    std::tie(low, high) = std::pair(b.op(Op::Min, low, high), b.op(Op::Max, low, high));
  });
  const size_t middle = items.size() / 2;
  const Value low = items[(items.size() - 1) / 2].real;
  const Value high = items[middle].real;
  const auto halved = [&](Value value) { return b.mul(b.convert(value, type), ir::real(0.5, type)); };
  Value result = low == high ? b.convert(high, type) : b.add(halved(low), halved(high));
  // Large integers of opposite signs would cancel once rounded, and their sum cannot wrap.
  if (low != high && (low.type == Type::I32 || low.type == Type::I64)) {
    const Value differ = b.op(Op::Lt, b.op(Op::Xor, low, high), ir::zero(low.type));
    result = b.select(differ, halved(b.add(low, high)), result);
  }
  return Element::of(b.select(has_nan, ir::real(std::nan(""), type), result));
}

}  // namespace qc::lower
