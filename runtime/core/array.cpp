#include "runtime/core/array.h"

#include "compiler/support/error.h"
#include "runtime/core/host_memory.h"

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

}  // namespace

Array::Array(Type type, const Shape& shape) : type_(type), shape_(shape) { check_size(type, shape); }

Array::Array(Type type, const Shape& shape, std::shared_ptr<std::byte> data) : Array(type, shape) {
  host_ = std::move(data);
}

const std::byte* Array::fetch() {
  if (!host_) host_ = allocate_host(bytes());
  if (!host_is_current_) device_->download(host_.get(), 0, bytes());
  host_is_current_ = true;
  return host_.get();
}

Number Array::get(int64_t offset) { return Number::load(type_, read() + offset * byte_size(type_)); }

void Array::set(int64_t offset, const Number& number) { number.store(write() + offset * byte_size(type_)); }

void Array::attach(std::unique_ptr<DeviceMemory> memory) {
  evict();
  device_ = std::move(memory);
}

DeviceMemory& Array::on_device(bool will_write) {
  if (!device_is_current_ && host_) device_->upload(host_.get(), 0, bytes());
  device_is_current_ = true;
  if (will_write) host_is_current_ = false;
  return *device_;
}

void Array::evict() {
  if (!host_is_current_) fetch();
  device_.reset();
  device_is_current_ = false;
}

void Array::become(Array&& other) {
  other.widens = widens;
  *this = std::move(other);
}

}  // namespace qc
