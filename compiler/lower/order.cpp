#include "compiler/lower/order.h"

#include <cmath>
#include <limits>

#include "compiler/lower/short_reductions.h"
#include "compiler/support/sorting_network.h"

namespace qc::lower {
namespace {

using ir::Op;
using ir::Value;

template <class Exchange>
void run_network(std::vector<Element>& items, const Exchange& exchange) {
  for (const auto [low, high] : sorting_network(static_cast<int>(items.size())))
    exchange(items[low].real, items[high].real);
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

// Two reductions: the extreme, and then the least index at which it stands.
Element index_of_extreme(ir::Builder& b, Arrays& arrays, Reduction extreme, const Symbol& items,
                         Type scalar) {
  const ir::Values extents = arrays.settled_extents(items);
  if (extents.empty()) return Element::of(ir::integer(0));
  const Recipe offset = [&b, extents](const ir::Values& at) {
    Value sum = at[0];
    for (size_t d = 1; d < extents.size(); ++d) sum = b.add(b.mul(sum, extents[d]), at[d]);
    return Element::of(sum);
  };
  const Value none = ir::integer(std::numeric_limits<int32_t>::max());
  const Symbol wanted = Symbol::of(reduce_items(b, arrays, extreme, items, scalar));
  const Symbol candidates = arrays.map(
      Fn::Select,
      {arrays.map(Fn::Eq, {items, wanted}), arrays.deferred({extents, offset}, Type::I32), Symbol::of(none)});
  const Value first = reduce_items(b, arrays, Reduction::Min, candidates, scalar).real;
  return Element::of(b.select(b.op(Op::Eq, first, none), ir::integer(0), first));
}

}  // namespace qc::lower
