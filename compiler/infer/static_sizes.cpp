#include "compiler/infer/static_sizes.h"

#include <algorithm>

namespace qc::lower {

using Kind = StaticValue::Kind;

void StaticSizes::give_mark(StaticValue& value) {
  if (value.is(Kind::Number) && value.type == Type::I32 && value.mark == 0) value.mark = ++last_mark_;
}

StaticSizes::Marks StaticSizes::completed(Marks marks) {
  for (int& mark : marks) mark = mark != 0 ? mark : ++last_mark_;
  return marks;
}

StaticSizes::Marks StaticSizes::extents_of(const StaticValue& array) {
  if (!array.has_elements()) return {};
  Marks& marks = extents[array.items];
  return marks = completed(marks);
}

StaticSizes::Marks StaticSizes::items_of(const StaticValue& value) const {
  if (const auto found = listed_.find(value.items); found != listed_.end()) return found->second;
  Marks marks{value.mark};
  for (size_t i = 0; value.is(Kind::Array) && i < std::min(value.items->size(), marks.size()); ++i)
    marks[i] = (*value.items)[i].mark;
  return marks;
}

std::vector<StaticSizes::Variable> StaticSizes::marks_of(const StaticValues& variables) {
  std::vector<Variable> marks;
  for (const StaticValue& value : variables) marks.push_back({extents_of(value), items_of(value)});
  return marks;
}

void StaticSizes::note_alike(const StaticValues& operands, const StaticValue& result) {
  std::optional<Marks> common;
  for (const StaticValue& operand : operands) {
    if (operand.is(Kind::Number)) continue;
    const Marks own = extents_of(operand);
    if (!operand.is(Kind::Array) || common.value_or(own) != own) return;
    common = own;
  }
  if (common && result.is(Kind::Array)) extents[result.items] = *common;
}

void StaticSizes::note_made(const StaticValues& sizes, const StaticValue& result) {
  if (!result.has_elements() || sizes.size() > max_rank) return;
  Marks marks{};
  for (size_t d = 0; d < sizes.size(); ++d) marks[d] = sizes[d].mark;
  const bool is_listed = sizes.size() == 1 && sizes[0].is(Kind::Array);
  // `vec(1,n)` and its kin move their sizes to other dimensions.
  if (result.shape.rank == (is_listed ? shape_of_sizes(sizes).rank : std::ssize(sizes)))
    extents[result.items] = is_listed ? items_of(sizes[0]) : marks;
}

void StaticSizes::note_item(const StaticValue& list, std::span<const StaticValue> indices,
                            StaticValue& result) const {
  const int64_t offset = indices.size() == 1 ? indices[0].as_extent() : -1;
  if (list.is(Kind::Array) && result.is(Kind::Number) && offset >= 0 && offset < max_rank)
    result.mark = items_of(list)[offset];
}

void StaticSizes::note_call(const std::string& name, const StaticValues& arguments, StaticValue& result) {
  if (arguments.empty() || !arguments[0].has_elements()) return;
  if (name == "copy") return note_alike(arguments, result);
  const bool is_vector = arguments[0].shape.rank == 1;
  if (name == "numel" && is_vector) result.mark = extents_of(arguments[0])[0];
  if (name != "size") return;
  const Marks all = is_vector ? Marks{0, extents_of(arguments[0])[0]} : extents_of(arguments[0]);
  const auto along = [&](const StaticValue& dimension) {
    const int64_t d = dimension.as_extent();
    return d >= 0 && d < max_rank ? all[d] : 0;
  };
  if (arguments.size() == 1) {
    listed_[result.items] = all;
  } else if (result.is(Kind::Number)) {
    result.mark = along(arguments[1]);
  } else if (arguments[1].is(Kind::Array) && arguments[1].items->size() <= max_rank) {
    std::ranges::transform(*arguments[1].items, listed_[result.items].begin(), along);
  }
}

}  // namespace qc::lower
