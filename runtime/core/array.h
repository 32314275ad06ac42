#pragma once

#include <cstddef>
#include <memory>

#include "compiler/support/number.h"

namespace qc {

class Array;

// An array's copy on a device with memory of its own. Transfers are ordered after the launches before them.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  virtual void upload(const std::byte* from, size_t offset, size_t bytes) = 0;
  virtual void download(std::byte* to, size_t offset, size_t bytes) = 0;

  Array* owner = nullptr;  // Whom to ask when the device needs the room.
};

// Launches that have been put off.
class PendingWork {
 public:
  virtual ~PendingWork() = default;
  virtual void finish() = 0;
};

// A dense row-major array of rank 1 to 6 that knows where its current copy is. Two arrays never overlap.
class Array : public std::enable_shared_from_this<Array> {
 public:
  // The elements are unwritten, and no memory is taken until they are used.
  Array(Type type, const Shape& shape);
  // Over memory that `data` keeps alive.
  Array(Type type, const Shape& shape, std::shared_ptr<std::byte> data);
  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept;

  Type type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank; }
  int64_t count() const { return shape_.count(); }
  size_t bytes() const { return count() * byte_size(type_); }
  // Nothing has written the elements yet.
  bool is_blank() const { return !was_written && !is_lent; }
  bool has_memory() const { return host_ || device_; }

  // The elements on the host, brought up to date. write() makes the device's copy stale.
  const std::byte* read() { return host_is_current_ && host_ && !awaits_write ? host_.get() : fetch(); }
  std::byte* write() {
    note_write();
    read();
    device_is_current_ = false;
    return host_.get();
  }

  // As read(), but only the `count` elements from offset `first` are sure to be up to date.
  const std::byte* read(int64_t first, int64_t count);

  // One element by its row-major offset. set() takes a number of the array's type.
  Number get(int64_t offset);
  void set(int64_t offset, const Number& number);

  // For devices: attach memory, then ask for it before each launch.
  DeviceMemory* device_memory() const { return device_.get(); }
  void attach(std::unique_ptr<DeviceMemory> memory);
  DeviceMemory& on_device(bool will_write);
  void evict();  // Brings the elements to the host and frees the device's copy.

  // `shape` has as many elements as the array.
  void reshape(const Shape& shape) { shape_ = shape; }

  // Takes over the type, shape and elements of `other`, for all who share this array.
  void become(Array&& other);

  // Made by a literal or a comparison: storing a value that does not fit changes the element type.
  bool widens = false;

  // If it was made from a range of ints and has not been written since, the step of that; else 0.
  int32_t step() const { return awaits_write ? 0 : step_; }
  void mark_as_range(int32_t step) { step_ = step; }

  // Work that uses this array and holds one handle to it. It is finished before anything else writes the
  // array, or reads what it has yet to write.
  PendingWork* pending = nullptr;
  bool awaits_write = false;
  void settle() const {
    if (pending) pending->finish();
  }

  // For the memory that an embedding program lends.
  bool is_lent = false;
  bool is_read_only = false;
  bool was_written = false;

 private:
  void note_write() {
    settle();
    if (is_read_only) refuse_write();
    was_written = true;
    step_ = 0;
  }
  [[noreturn]] void refuse_write() const;
  void reserve();
  const std::byte* fetch();
  void update_host();
  bool part_is_cheaper(size_t part_bytes);

  Type type_ = Type::F32;
  Shape shape_;
  std::shared_ptr<std::byte> host_;
  std::unique_ptr<DeviceMemory> device_;
  int32_t step_ = 0;
  bool host_is_current_ = true;
  bool device_is_current_ = false;
  size_t spent_on_parts_ = 0;  // Since the last launch, in bytes that could have moved in the same time.
};

using ArrayPtr = std::shared_ptr<Array>;

// How many handles the program has.
inline int64_t holders(const ArrayPtr& array) { return array.use_count() - (array->pending != nullptr); }

}  // namespace qc
