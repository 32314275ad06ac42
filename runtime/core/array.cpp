#include "runtime/core/array.h"

#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/host_memory.h"
#include "runtime/core/host_work.h"
#include "runtime/core/profile.h"
#include "runtime/core/unwritten.h"

namespace qc {
namespace {

constexpr int64_t max_extent = std::numeric_limits<int32_t>::max();
constexpr int64_t max_bytes = int64_t{1} << 44;

void check_size(Type type, const Shape& shape) {
  double bytes = byte_size(type);
  for (int64_t extent : shape.extents) {
    if (extent < 0) fail("the size {} has a negative extent", shape.text());
    if (extent > max_extent)
      fail("the size {} is too large: the limit for one extent is {}", shape.text(), max_extent);
    bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  if (bytes > max_bytes)
    fail("an array of size {} is too large: the limit is {} TiB", shape.text(), max_bytes >> 40);
}

void upload(DeviceMemory& memory, const std::byte* host, size_t offset, size_t bytes) {
  const Profile::Span span(Profile::Activity::Upload, {}, {}, bytes);
  memory.upload(host + offset, offset, bytes);
}

void download(DeviceMemory& memory, std::byte* host, size_t offset, size_t bytes) {
  const Profile::Span span(Profile::Activity::Download, {}, {}, bytes);
  memory.download(host + offset, offset, bytes);
}

}  // namespace

Array::Array(Type type, const Shape& shape) : type_(type), shape_(shape) { check_size(type, shape); }

Array::Array(Type type, const Shape& shape, std::shared_ptr<std::byte> data) : Array(type, shape) {
  host_ = std::move(data);
  is_lent = true;
}

Array& Array::operator=(Array&& other) noexcept {
  widens = other.widens;
  step_ = other.step_;
  is_lent = other.is_lent;
  was_written = was_written || other.was_written;
  type_ = other.type_;
  shape_ = other.shape_;
  host_ = std::move(other.host_);
  device_ = std::move(other.device_);
  host_is_current_ = other.host_is_current_;
  device_is_current_ = other.device_is_current_;
  spent_on_parts_ = other.spent_on_parts_;
  if (device_) device_->owner = this;
  return *this;
}

void Array::refuse_write() const {
  throw Error({},
              fmt::format("this writes to the caller's array of size {}, which is read-only", shape_.text()),
              "pass a copy");
}

void Array::reserve() {
  if (!host_) host_ = allocate_host(bytes());
}

void Array::update_host() {
  reserve();
  if (host_is_current_) return;
  DownloadListener::tell(*this, bytes(), spent_on_parts_ > 0);
  download(*device_, host_.get(), 0, bytes());
  host_is_current_ = true;
}

const std::byte* Array::fetch() {
  if (awaits_write) settle();
  update_host();
  return host_.get();
}

// Parts move one by one until they have cost as much as the whole, so no pattern of use pays more than twice.
bool Array::part_is_cheaper(size_t part_bytes) {
  spent_on_parts_ += part_bytes + threshold::transfer_overhead_bytes();
  return spent_on_parts_ < bytes();
}

const std::byte* Array::read(int64_t first, int64_t count) {
  if (awaits_write) settle();
  const size_t size = byte_size(type_);
  if (host_is_current_ || !part_is_cheaper(count * size)) return read();
  reserve();
  DownloadListener::tell(*this, count * size, false);
  if (count > 0) download(*device_, host_.get(), first * size, count * size);
  return host_.get();
}

Number Array::get(int64_t offset) {
  const std::byte* element =
      (host_is_current_ && !awaits_write ? read() : read(offset, 1)) + offset * byte_size(type_);
  if (is_unwritten(type_, element))
    fail("this reads an uninitialised element: nothing has written it since `uninit` made the array");
  return Number::load(type_, element);
}

void Array::set(int64_t offset, const Number& number) {
  note_write();
  const size_t size = byte_size(type_);
  if (!device_is_current_ || !part_is_cheaper(size)) return number.store(write() + offset * size);
  reserve();
  number.store(host_.get() + offset * size);
  upload(*device_, host_.get(), offset * size, size);
}

void Array::attach(std::unique_ptr<DeviceMemory> memory) {
  evict();
  device_ = std::move(memory);
  device_->owner = this;
}

DeviceMemory& Array::on_device(bool will_write) {
  if (will_write) note_write();
  if (!device_is_current_ && host_) upload(*device_, host_.get(), 0, bytes());
  device_is_current_ = true;
  spent_on_parts_ = 0;
  if (will_write) host_is_current_ = false;
  return *device_;
}

void Array::evict() {
  if (!host_is_current_) update_host();
  device_.reset();
  device_is_current_ = false;
}

void Array::become(Array&& other) {
  note_write();
  other.settle();
  other.widens = widens;
  *this = std::move(other);
}

}  // namespace qc
