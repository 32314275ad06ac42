#include "runtime/interp/nan_check.h"

#include <algorithm>

#include "compiler/analysis/race.h"
#include "compiler/support/nan_message.h"
#include "runtime/core/console.h"
#include "runtime/core/unwritten.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/held_values.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {
namespace {

constexpr size_t most_loops = 8;

bool is_nan(const Number& number) {
  return !is_integer(number.type) && (std::isnan(number.real) || std::isnan(number.imag));
}

// An element that `uninit` left counts as 0, since --check reports the use of it.
Number item(Array& array, int64_t offset) {
  const std::byte* element = array.read() + offset * byte_size(array.type());
  return is_unwritten(array.type(), element) ? Number{} : Number::load(array.type(), element);
}

std::string at_element(const Shape& shape, const Position& position) {
  if (shape.rank == 0) return "";
  return " at element " + (shape.rank == 1 ? std::to_string(position[0])
                                           : Shape(std::span(position).first(shape.rank)).text());
}

void require_cause(std::string_view operation, const OperandSummary& operands, const std::string& place) {
  if (operands.has_nan || operands.is_from_text) return;
  const auto text = [&](double end) {
    return operands.has_numbers ? Number::of_real(end, operands.type).text() : "";
  };
  throw NanError(nan_message(operation, text(operands.least), text(operands.greatest)) + place);
}

// Takes the array as `outer` by `length` by `inner`, and sums up each line along the middle.
std::vector<OperandSummary> lines(Array& array, int64_t outer, int64_t length, int64_t inner) {
  std::vector<OperandSummary> summaries(outer * inner);
  for (int64_t i = 0; i < array.count(); ++i)
    summaries[i / (length * inner) * inner + i % inner].add(item(array, i));
  return summaries;
}

// The offset of the first NaN from `offset` on, or the count if there is none.
int64_t next_nan(Array& array, int64_t offset) {
  if (is_integer(array.type())) return array.count();
  while (offset < array.count() && !is_nan(item(array, offset))) ++offset;
  return offset;
}

void require_causes(std::string_view operation, Array& result,
                    const std::function<OperandSummary(int64_t offset)>& operands) {
  for (int64_t i = next_nan(result, 0); i < result.count(); i = next_nan(result, i + 1)) {
    if (const OperandSummary own = operands(i); !own.has_nan)
      require_cause(operation, own, at_element(result.shape(), analysis::unflatten(i, result.shape())));
  }
}

// Empty unless it makes a NaN.
std::string complaint(Fn fn, std::span<const Number> operands, Type scalar) {
  if (!is_nan(evaluate(fn, operands, scalar)) || std::ranges::any_of(operands, is_nan)) return {};
  std::vector<std::string> texts;
  std::ranges::transform(operands, std::back_inserter(texts), &Number::text);
  return nan_message(fn, texts);
}

// The guard as it lines up with the term, if it has an element for each of the term's.
std::optional<Term> lined_up(const Term& guard, const Term& term, Type scalar) {
  try {
    Term both = apply(Fn::And, scalar, guard, term);
    if (both.shape() == term.shape()) return std::move(both.operands[0]);
  } catch (const Error&) {
    return std::nullopt;  // The sizes do not match.
  }
  return std::nullopt;
}

}  // namespace

void NanError::add_iteration(Location loop, const std::string& variable, const Value& item) {
  if (item.number() && !loop.file->is_library && first().notes.size() < most_loops)
    first().notes.push_back({loop, fmt::format("in iteration {}={}", variable, item.number()->text())});
}

OperandSummary OperandSummary::of_call(std::span<const Value> arguments) {
  OperandSummary summary;
  for (const Value& argument : arguments) {
    for (const Value* leaf : leaves({&argument, 1})) {
      summary.is_from_text |= leaf->string() && &argument == &arguments.front();
      if (leaf->number()) summary.add(*leaf->number());
      for (int64_t i = 0; leaf->array() && i < leaf->array()->count() && !summary.has_nan; ++i)
        summary.add(item(*leaf->array(), i));
    }
  }
  return summary;
}

void OperandSummary::add(const Number& number) {
  const double real = number.as_double();
  const double imag = is_complex(number.type) ? number.imag : real;
  add({is_nan(number), true, false, std::min(real, imag), std::max(real, imag),
       real_type(number.type) == Type::F64 ? Type::F64 : Type::F32});
}

void OperandSummary::add(const Term& term, Type scalar) {
  if (term.shape().count() == 0) return;
  Position position{};
  do {
    add(element_at(term, position, scalar));
  } while (term.shape().advance(position, term.shape().rank));
}

void OperandSummary::add(const OperandSummary& other) {
  has_nan |= other.has_nan;
  has_numbers |= other.has_numbers;
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  type = std::max(type, other.type);
}

void NanCheck::numbers(Fn fn, std::span<const Number> operands) const {
  const std::string message = complaint(nan_source(fn), operands, scalar_);
  if (!message.empty()) throw NanError(message);
}

void NanCheck::elements(const Term& term) const {
  const Fn fn = nan_source(term.fn);
  if (term.kind != Term::Kind::Apply || term.shape().count() == 0 || fn == Fn::Select ||
      (is_integer(term.type) && fn != Fn::Div))
    return;
  std::vector<Term> guards;
  for (const Term& guard : guards_) {
    if (std::optional<Term> own = lined_up(guard, term, scalar_)) guards.push_back(std::move(*own));
  }
  std::vector<Number> operands(term.operands.size());
  Position position{};
  const auto here = [&](const Term& part) { return element_at(part, position, scalar_); };
  do {
    poll_interrupt();
    if (!std::ranges::all_of(guards, &Number::is_true, here)) continue;
    std::ranges::transform(term.operands, operands.begin(), here);
    const std::string message = complaint(fn, operands, scalar_);
    if (!message.empty()) throw NanError(message + at_element(term.shape(), position));
  } while (term.shape().advance(position, term.shape().rank));
}

void NanCheck::whole(std::string_view operation, const Value& result,
                     const std::function<OperandSummary()>& operands) {
  for (const Value* leaf : leaves({&result, 1})) {
    if (leaf->number() && is_nan(*leaf->number())) return require_cause(operation, operands(), "");
    Array* array = leaf->array();
    if (const int64_t offset = array ? next_nan(*array, 0) : 0; array && offset < array->count())
      return require_cause(operation, operands(),
                           at_element(array->shape(), analysis::unflatten(offset, array->shape())));
  }
}

void NanCheck::spread(bool is_watched, const Value& array, const Term& value,
                      const std::function<void()>& add) const {
  OperandSummary operands;
  if (is_watched) operands.add(value, scalar_);
  // Only an infinity can meet its opposite, so the whole array seldom needs a look.
  if (operands.least > -HUGE_VAL && operands.greatest < HUGE_VAL) return add();
  operands.add(OperandSummary::of_call({&array, 1}));
  add();
  whole("+", array, [&] { return operands; });
}

void NanCheck::reduction(std::string_view operation, Array& items, int dimension, Array& result) {
  if (next_nan(result, 0) == result.count()) return;
  const Shape shape = visible_shape(items.shape());
  const int64_t inner = shape.count_from(dimension + 1);
  const std::vector<OperandSummary> all = lines(items, result.count() / inner, shape[dimension], inner);
  require_causes(operation, result, [&](int64_t offset) { return all[offset]; });
}

void NanCheck::matrix_product(Array& left, Array& right, Array& result) {
  if (next_nan(result, 0) == result.count()) return;
  const ProductShape shape = product_shape(left.shape(), right.shape());
  const std::vector<OperandSummary> rows = lines(left, shape.rows, shape.inner, 1);
  const std::vector<OperandSummary> columns = lines(right, 1, shape.inner, shape.columns);
  require_causes("*", result, [&](int64_t offset) {
    OperandSummary both = rows[offset / shape.columns];
    both.add(columns[offset % shape.columns]);
    return both;
  });
}

NanCheck::Guard::Guard(NanCheck& check, std::optional<Term> test, bool truth)
    : check_(check), outer_(check.guards_.size()) {
  if (test)
    check.guards_.push_back(truth ? std::move(*test) : apply(Fn::Not, check.scalar_, std::move(*test)));
}

}  // namespace qc::interp
