#include "runtime/interp/arrays/selection.h"

#include <algorithm>
#include <cstring>

#include "compiler/support/error.h"
#include "runtime/interp/arrays/eager.h"
#include "runtime/interp/numbers.h"

namespace qc::interp {
namespace {

// The indices along one dimension: evenly spaced, or listed.
struct Run {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 1;
  ArrayPtr list;  // Of int64.
  bool is_dropped = false;

  int64_t operator[](int64_t i) const {
    return list ? reinterpret_cast<const int64_t*>(list->read())[i] : first + i * step;
  }
};

Run single(const Number& index) { return {.first = to_index(index), .is_dropped = true}; }

ArrayPtr new_list(int64_t count) { return std::make_shared<Array>(Type::I64, Shape{count}); }
int64_t* entries(Array& list) { return reinterpret_cast<int64_t*>(list.write()); }

Run listed(ArrayPtr array) {
  const int64_t count = array->count();
  Run run{.count = count};
  if (count == 0) return run;
  const int64_t* list = entries(*array);
  run.first = list[0];
  const auto is_modest = [](int64_t i) { return i == static_cast<int32_t>(i); };
  if (count > 1 && is_modest(list[0]) && is_modest(list[1])) run.step = list[1] - list[0];
  for (int64_t i = 1; i < count; ++i) {
    if (run.step == 0 || list[i] != run[i]) {
      run.list = std::move(array);
      break;
    }
  }
  return run;
}

Number item(const Term& index, int64_t i) {
  return index.array ? index.array->get(i) : range_item(index.number, index.step, i);
}

Run where_true(const Term& mask) {
  const int64_t count = mask.shape().count();
  const auto* flags =
      mask.type == Type::Bool ? reinterpret_cast<const uint8_t*>(mask.array->read()) : nullptr;
  const int64_t most = flags ? count - std::count(flags, flags + count, 0) : count;
  const ArrayPtr array = new_list(most + 1);
  int64_t* list = entries(*array);
  int64_t found = 0;
  // Without a branch, which a noisy mask would defeat.
  for (int64_t i = 0; i < count; ++i) {
    list[found] = i;
    found += flags ? flags[i] != 0 : item(mask, i).is_true();
  }
  return listed(
      std::make_shared<Array>(Type::I64, Shape{found}, std::shared_ptr<std::byte>(array, array->write())));
}

Run run_of(const Subscript& index, int64_t extent) {
  if (!index) return {.count = extent};
  if (index->kind == Term::Kind::Constant) return single(index->number);
  const int64_t count = index->shape().count();
  if (index->type == Type::Bool) {
    if (count != extent) fail("a mask of {} elements cannot index a dimension of {}", count, extent);
    return where_true(*index);
  }
  if (index->kind == Term::Kind::Range && index->type == Type::I32) {
    return {index->number.integer, index->step.integer, count};
  }
  ArrayPtr array = new_list(count);
  int64_t* list = entries(*array);
  for (int64_t i = 0; i < count; ++i) list[i] = to_index(item(*index, i));
  return listed(std::move(array));
}

std::optional<int64_t> first_outside(const Run& run, int64_t extent) {
  const auto is_inside = [&](int64_t i) { return run[i] >= 0 && run[i] < extent; };
  if (!run.list && is_inside(0) && is_inside(run.count - 1)) return std::nullopt;
  for (int64_t i = 0; i < run.count; ++i) {
    if (!is_inside(i)) return run[i];
  }
  return std::nullopt;
}

// An array seen under a shape of as many elements, with a run for each dimension.
class Selector {
 public:
  Selector(const Subject& subject, const Shape& shape) : subject_(subject), shape_(shape) {}

  void add(const Subscript& index) { add(run_of(index, shape_[count_])); }
  void add(Run run) { runs_.at(count_++) = std::move(run); }

  Layout finish() const {
    Layout layout;
    for (int d = 0; d < count_; ++d) {
      if (!runs_[d].is_dropped) layout.shape.extents[layout.shape.rank++] = runs_[d].count;
    }
    if (layout.shape.count() == 0) return layout;
    int64_t stride = 1;
    for (int d = count_ - 1, kept = layout.shape.rank; d >= 0; stride *= shape_[d--]) {
      if (!runs_[d].is_dropped) --kept;
      if (runs_[d].count == 1) {
        layout.base += step_to(d, runs_[d][0], stride);
      } else if (!runs_[d].list && !first_outside(runs_[d], shape_[d])) {
        layout.base += runs_[d].first * stride;
        layout.axes[kept].stride = runs_[d].step * stride;
      } else {
        layout.axes[kept].table = table(d, stride);
      }
    }
    return layout;
  }

 private:
  int64_t step_to(int d, int64_t index, int64_t stride) const {
    if (index >= 0 && index < shape_[d]) return index * stride;
    if (subject_.mode == Boundary::Safe) return Layout::outside;
    if (!wraps(subject_.mode) || shape_[d] == 0) fail_outside();
    return wrap_index(subject_.mode, index, shape_[d]) * stride;
  }

  ArrayPtr table(int d, int64_t stride) const {
    if (runs_[d].list && stride == 1 && !first_outside(runs_[d], shape_[d])) return runs_[d].list;
    ArrayPtr steps = new_list(runs_[d].count);
    int64_t* data = entries(*steps);
    for (int64_t i = 0; i < runs_[d].count; ++i) data[i] = step_to(d, runs_[d][i], stride);
    return steps;
  }

  [[noreturn]] void fail_outside() const {
    std::vector<int64_t> index;
    std::string fix;
    for (int d = 0; d < count_; ++d) {
      index.push_back(first_outside(runs_[d], shape_[d]).value_or(runs_[d][0]));
      if (index[d] == shape_[d] && shape_[d] > 0) {
        fix = fmt::format("indices count from 0, so the last of {} is {}", shape_[d], shape_[d] - 1);
      }
    }
    throw Error({}, out_of_bounds_message(subject_.name, index, shape_), fix);
  }

  const Subject& subject_;
  Shape shape_;
  std::array<Run, max_rank> runs_;
  int count_ = 0;
};

IndexForm form_of(const Subscript& index) {
  if (!index) return {IndexForm::Kind::Colon};
  if (index->kind == Term::Kind::Constant) return {.is_zero = to_index(index->number) == 0};
  return {index->kind == Term::Kind::Range ? IndexForm::Kind::Range : IndexForm::Kind::Array, index->shape(),
          index->type == Type::Bool};
}

Indexed indexed(const Subject& subject) { return {subject.name, {subject.shape}, subject.declared_rank}; }

}  // namespace

Indexing classify(const Subject& subject, std::span<const Subscript> indices) {
  // One more than the most is enough to be refused.
  std::array<IndexForm, max_rank + 1> forms;
  indices = indices.first(std::min(indices.size(), forms.size()));
  std::ranges::transform(indices, forms.begin(), form_of);
  return classify(indexed(subject), std::span(forms).first(indices.size()));
}

Layout select_where(const ArrayPtr& mask) {
  const Subject subject;
  Selector flat(subject, {mask->count()});
  flat.add(where_true(Term::of(mask)));
  return flat.finish();
}

bool is_mask(const Subject& subject, const Term& index) {
  return qc::is_mask(indexed(subject),
                     {index.kind == Term::Kind::Constant ? IndexForm::Kind::Number : IndexForm::Kind::Array,
                      index.shape(), index.type == Type::Bool});
}

bool is_table_lookup(const Subject& subject, std::span<const Subscript> indices) {
  return indices.size() == 1 && indices[0] && indices[0]->shape().rank > 1 &&
         classify(subject, indices).kind == Indexing::Kind::Table;
}

Layout select(const Subject& subject, std::span<const Subscript> indices) {
  using Kind = Indexing::Kind;
  const Indexing how = classify(subject, indices);
  if (how.kind == Kind::Mask) return select_where(indices[0]->array);
  const bool is_flat = how.kind == Kind::Flat || how.kind == Kind::Table;
  Selector selector(subject, is_flat                ? Shape{subject.shape.count()}
                             : how.takes_vec_as_row ? visible_shape(subject.shape)
                                                    : subject.shape);
  if (how.kind == Kind::Position) {
    for (int64_t d = 0; d < indices[0]->shape().count(); ++d) selector.add(single(item(*indices[0], d)));
  } else {
    for (const Subscript& index : indices) selector.add(index);
  }
  Layout layout = selector.finish();
  if (how.gives_column) layout.shape.rank = 2;
  return layout;
}

}  // namespace qc::interp
