// `argmin`, `argmax` and `histcounts`. Small arrays are done here, and large ones by kernels in stdlib/.
#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/builtins/elements.h"
#include "runtime/builtins/reshaped.h"
#include "runtime/builtins/tables.h"

namespace qc {
namespace {

constexpr int64_t max_extent = std::numeric_limits<int32_t>::max();

// The first argument is seen as a vec, if it is not too long for one, which suits every device's lanes.
Value call_with_flat(const Call& call, const std::string& function, std::span<const Value> arguments) {
  Array& array = *arguments[0].array();
  const Reshaped flat(array, array.count() <= max_extent ? Shape{array.count()} : array.shape());
  return call.context.call_library(function, arguments, call.location);
}

int64_t index_of_extreme(Array& array, int64_t first, int64_t count, int64_t step, bool is_least) {
  int64_t index = 0;
  with_sample_type(array.type(), [&]<class Element>(Element) {
    const Element* line = samples<Element>(array).data() + first;
    Element best = line[0];
    for (int64_t k = 1; k < count; ++k) {
      const Element item = line[k * step];
      if ((is_least ? item >= best : item <= best) || std::isnan(item)) continue;
      best = item;
      index = k;
    }
  });
  return index;
}

template <bool is_least>
Results find_extreme(const Call& call) {
  const ArrayPtr array = real_array(call, 0);
  const Number least = Number::of_integer(is_least, Type::Bool);
  if (call.count() == 1) {
    if (array->count() == 0) fail("`{}` of an empty array has no value", call.name);
    if (array->count() > max_extent || !is_work_for_a_device(call, *array))
      return {Number::of_count(index_of_extreme(*array, 0, array->count(), 1, is_least))};
    const Value arguments[] = {array, least};
    return {call_with_flat(call, "_index_of_extreme", arguments)};
  }
  const int dimension = dimension_argument(call, 1);
  const Shape view = shape_around(*array, dimension);
  if (view[1] == 0) {
    fail("the size {} is empty along dimension {}, so it has no least or greatest element there",
         visible_shape(*array).text(), dimension);
  }
  if (is_work_for_a_device(call, *array)) {
    const Value arguments[] = {array, Number::of_count(dimension), least};
    return {call.context.call_library("_index_of_extreme_along", arguments, call.location)};
  }
  auto indices = std::make_shared<Array>(Type::I32, reduced_shape(*array, dimension));
  const std::span items = writable_samples<int32_t>(*indices);
  for (int64_t line = 0; line < indices->count(); ++line) {
    const int64_t first = line / view[2] * view[1] * view[2] + line % view[2];
    items[line] = static_cast<int32_t>(index_of_extreme(*array, first, view[1], view[2], is_least));
  }
  return {indices};
}

// As NumPy's, so widened if it is a single point.
std::pair<double, double> range_of_bins(const Call& call) {
  const ArrayPtr range = real_array(call, 2);
  if (range->count() != 2) call.reject(2, "a range [lo, hi]");
  const double low = as_written(range->get(0));
  const double high = as_written(range->get(1));
  if (!std::isfinite(high - low) || high < low) {
    fail("the range of `histcounts` must be finite and ascending, not [{},{}]", range->get(0).text(),
         range->get(1).text());
  }
  return low < high ? std::pair(low, high) : std::pair(low - 0.5, high + 0.5);
}

// NumPy rounds its edges to the type of floats, and compares integers with them as doubles. Whole edges
// do the same for narrow integers without needing doubles.
ArrayPtr bin_edges(Type element, int64_t bins, double low, double high) {
  const bool are_whole = element < Type::I32;
  auto edges =
      std::make_shared<Array>(are_whole || element == Type::F32 ? Type::F32 : Type::F64, Shape{bins + 1});
  const double step = (high - low) / static_cast<double>(bins);
  for (int64_t k = 0; k < bins; ++k) {
    const double edge = low + static_cast<double>(k) * step;
    edges->set(k, Number::of_real(are_whole ? std::ceil(edge) : edge, edges->type()));
  }
  edges->set(bins, Number::of_real(are_whole ? std::floor(high) : high, edges->type()));
  return edges;
}

Results histcounts(const Call& call) {
  const ArrayPtr array = real_array(call, 0);
  const int64_t bins = call.integer(1);
  if (bins < 1 || bins >= max_extent) call.reject(1, "a number of bins from 1 up");
  const auto [low, high] = range_of_bins(call);
  const ArrayPtr edges = bin_edges(array->type(), bins, low, high);
  auto counts = std::make_shared<Array>(array->count() > max_extent ? Type::I64 : Type::I32, Shape{bins});
  std::fill_n(counts->write(), counts->bytes(), std::byte{0});
  if (is_work_for_a_device(call, *array)) {
    const auto real = [&](double value) { return Number::of_real(value, edges->type()); };
    const Value arguments[] = {array,     counts,        edges,
                               real(0.5), real(low / 2), real(2 * static_cast<double>(bins) / (high - low))};
    call_with_flat(call, "_count_in_bins", arguments);
    return {counts};
  }
  const ArrayPtr wide_edges = converted(*edges, Type::F64);
  const std::span all = samples<double>(*wide_edges);
  const std::span starts = all.first(bins);
  for (int64_t i = 0; i < array->count(); ++i) {
    const double value = array->get(i).as_double();
    if (!(value >= all.front() && value <= all.back())) continue;
    const int64_t bin = std::ranges::upper_bound(starts, value) - starts.begin() - 1;
    counts->set(bin, Number::of_integer(counts->get(bin).integer + 1, counts->type()));
  }
  return {counts};
}

}  // namespace

Builtins statistics_builtins() {
  static constexpr Builtin table[] = {
      {"argmin", 1, 2, find_extreme<true>},
      {"argmax", 1, 2, find_extreme<false>},
      {"histcounts", 3, 3, histcounts},
  };
  return table;
}

}  // namespace qc
