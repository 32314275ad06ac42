#include "runtime/embed/loans.h"

#include <algorithm>
#include <cstring>
#include <exception>

#include "compiler/support/error.h"
#include "runtime/core/instances.h"
#include "runtime/devices/cuda/cuda.h"

namespace qc::embed {
namespace {

constexpr int max_nesting = 200;

View view_of(Array& array, const std::byte* data) {
  return View::dense(array.type(), array.shape(), const_cast<std::byte*>(data));
}

Array copy_of(Array& array) {
  Array copy(array.type(), array.shape());
  if (array.bytes() > 0) std::memcpy(copy.write(), array.read(), array.bytes());
  return copy;
}

// Runs `action` on a view whose elements the host can reach.
template <class Action>
void on_host(Device& device, const View& view, bool writes, const Action& action) {
  if (view.cuda_device == View::on_host) return action(view);
  const std::span<std::byte> span = view.span();
  const ArrayPtr start = wrap_cuda_memory(device, Type::U8, {1}, span.data(), nullptr);
  std::vector<std::byte> bytes(span.size());
  start->device_memory()->download(bytes.data(), 0, bytes.size());
  action(View{view.type, view.shape, view.strides, bytes.data() + (view.data - span.data())});
  if (writes) start->device_memory()->upload(bytes.data(), 0, bytes.size());
}

void require_device(const Device& device, const View& view) {
  if (view.cuda_device == View::on_host) return;
  const std::string name = fmt::format("cuda:{}", view.cuda_device);
  if (device.name() == name) return;
  throw Error({}, fmt::format("an array is on {}, but the program runs on {}", name, device.name()),
              "choose that device when you load the program, or move the array");
}

// An Array's true is 1. Pillow's is 255.
bool has_other_truths(const View& dense) {
  if (dense.type != Type::Bool || dense.cuda_device != View::on_host) return false;
  return std::ranges::any_of(dense.span(), [](std::byte truth) { return truth > std::byte{1}; });
}

Array in_place(Device& device, const View& view) {
  if (view.cuda_device == View::on_host) return {view.type, view.shape, {std::shared_ptr<void>(), view.data}};
  return std::move(*wrap_cuda_memory(device, view.type, view.shape, view.data, nullptr));
}

Array gathered(Device& device, const View& view) {
  Array array(view.type, view.shape);
  if (array.count() > 0) {
    on_host(device, view, false,
            [&](const View& from) { copy_elements(from, view_of(array, array.write())); });
    if (view.type == Type::Bool) {
      for (std::byte& truth : std::span(array.write(), array.bytes())) truth = std::min(truth, std::byte{1});
    }
  }
  return array;
}

Value detach(Value value, int depth) {
  if (depth > max_nesting) fail("the result holds itself, or is nested more than {} deep", max_nesting);
  if (value.array() && std::get<ArrayPtr>(value).use_count() > 1) {
    return std::make_shared<Array>(copy_of(*value.array()));
  }
  if (value.cell()) {
    if (std::get<CellPtr>(value).use_count() > 1) value = std::make_shared<Cell>(*value.cell());
    for (Value& item : value.cell()->items) item = detach(std::move(item), depth + 1);
  } else if (value.object() && value.object() != null_instance().get()) {
    if (std::get<ObjectPtr>(value).use_count() > 1) value = std::make_shared<Object>(*value.object());
    for (Value& column : value.object()->columns) column = detach(std::move(column), depth + 1);
    for (auto& field : value.object()->fields) field.second = detach(std::move(field.second), depth + 1);
  }
  return value;
}

}  // namespace

ArrayPtr Loans::add(const View& view) {
  for (Loan& loan : loans_) {
    if (!loan.view.has_same_elements(view)) continue;
    loan.view.is_read_only = loan.view.is_read_only && view.is_read_only;
    return loan.array;
  }
  return loans_.emplace_back(Loan{view, std::make_shared<Array>(view.type, view.shape)}).array;
}

int Loans::find(const Value& value) const {
  const auto found =
      std::ranges::find(loans_, value.array(), [](const Loan& loan) { return loan.array.get(); });
  return found == loans_.end() ? -1 : static_cast<int>(found - loans_.begin());
}

void Loans::begin(DeviceChoice& devices) {
  for (const Loan& loan : loans_) {
    const View& view = loan.view;
    if (view.cuda_device == View::on_host) {
      devices.expect_transfer(view.shape.count() * byte_size(view.type));
    } else {
      devices.expect_cuda_memory(view.cuda_device);
    }
  }
  Device& device = devices.current();
  for (Loan& loan : loans_) {
    const View& view = loan.view;
    require_device(device, view);
    if (view.cuda_stream) wait_for_cuda_stream(device, view.cuda_stream);
    const auto is_near = [&](const Loan& other) { return &other != &loan && may_overlap(view, other.view); };
    loan.is_in_place = view.shape.count() > 0 && view.is_dense() && std::ranges::none_of(loans_, is_near) &&
                       !has_other_truths(view);
    *loan.array = loan.is_in_place ? in_place(device, view) : gathered(device, view);
    loan.array->is_read_only = view.is_read_only;
    loan.array->was_written = false;  // Gathering it does not count.
  }
}

void Loans::end(Device& device) {
  std::exception_ptr failure;
  for (const Loan& loan : loans_) {
    Array& array = *loan.array;
    bool has_arrived = loan.is_in_place;
    try {
      array.settle();
      if (array.was_written) give_back(device, loan);
      has_arrived = true;
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
    if (array.was_written && has_arrived) written_.push_back(static_cast<int>(&loan - loans_.data()));
    array.pending = nullptr;
    array.awaits_write = false;
    array.was_written = true;  // If the program keeps it, it is not blank.
    array.is_read_only = false;
    if (loan.is_in_place && loan.array.use_count() > 1) array = copy_of(array);
  }
  loans_.clear();
  if (failure) std::rethrow_exception(failure);
}

void Loans::give_back(Device& device, const Loan& loan) const {
  const View& view = loan.view;
  Array& array = *loan.array;
  if (array.shape() != view.shape || array.type() != view.type) {
    throw Error(
        {}, fmt::format("the caller's array of size {} cannot change its size or type", view.shape.text()),
        "return a new array");
  }
  if (loan.is_in_place) {
    // Asking brings the latest elements there. The address differs once the array has become another.
    const bool is_on_host = view.cuda_device == View::on_host;
    if ((is_on_host ? array.read() : cuda_address(device, array, false)) == view.data) return;
  }
  if (array.count() == 0) return;
  refuse_overlap(loan);
  on_host(device, view, true, [&](const View& to) { copy_elements(view_of(array, array.read()), to); });
}

void Loans::refuse_overlap(const Loan& loan) const {
  const auto shares = [&](const Loan& other) {
    return &other == &loan ? overlaps_itself(loan.view) : overlap(loan.view, other.view);
  };
  const auto other = std::ranges::find_if(loans_, shares);
  if (other == loans_.end()) return;
  throw Error({},
              fmt::format("the call writes to an array of size {} that overlaps {}; it is left unchanged",
                          loan.view.shape.text(), &*other == &loan ? "itself" : "another argument"),
              "pass the very same view twice, or a copy");
}

Value detach(Value value) { return detach(std::move(value), 0); }

}  // namespace qc::embed
