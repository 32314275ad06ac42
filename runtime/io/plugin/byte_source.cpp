#include "runtime/io/plugin/byte_source.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace qc {
namespace {

constexpr size_t buffer_bytes = 1 << 16;

}  // namespace

ByteSource::ByteSource(const InputFile& file, Packing packing, uint64_t offset, uint64_t bytes)
    : file_(file),
      packing_(packing),
      offset_(offset),
      unread_(bytes),
      limit_(bytes * (packing == Packing::None ? 1 : max_deflate_ratio)) {
  if (packing == Packing::None) return;
  inflater_ = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(inflater_.get());
  inflater_->crc_flag = packing == Packing::Gzip   ? ISAL_GZIP
                        : packing == Packing::Zlib ? ISAL_ZLIB
                                                   : ISAL_DEFLATE;
}

ByteSource::ByteSource(const InputFile& file)
    : ByteSource(file, file.head(3) == gzip_signature ? Packing::Gzip : Packing::None, 0, file.size()) {}

ByteSource::~ByteSource() = default;

void ByteSource::require(double bytes) const {
  if (bytes <= static_cast<double>(room())) return;
  fail("the file is truncated: its header needs {:.0f} bytes, but it has {}{}",
       static_cast<double>(position_) + bytes, file_.size(), inflater_ ? ", gzipped" : "");
}

void ByteSource::from_file(void* target, size_t count) {
  file_.read(offset_, target, count);
  offset_ += count;
  unread_ -= count;
}

void ByteSource::refill() {
  buffer_.resize(std::min<uint64_t>(buffer_bytes, unread_));
  from_file(buffer_.data(), buffer_.size());
  waiting_ = buffer_;
}

size_t ByteSource::copy(char* target, size_t count) {
  count = std::min<uint64_t>(count, room());
  if (waiting_.empty() && count < buffer_bytes) refill();
  const size_t taken = waiting_.copy(target, count);
  waiting_.remove_prefix(taken);
  from_file(target + taken, count - taken);
  return count;
}

size_t ByteSource::inflate(uint8_t* target, uint32_t count) {
  inflate_state& state = *inflater_;
  state.next_out = target;
  state.avail_out = count;
  while (state.avail_out > 0) {
    if (state.block_state == ISAL_BLOCK_FINISH) {
      // pigz and bgzip may write several members, one after the other.
      if (packing_ != Packing::Gzip || unread_ + state.avail_in < 3 ||
          file_.read(offset_ - state.avail_in, 3) != gzip_signature) {
        break;
      }
      isal_inflate_reset(&state);
      state.crc_flag = ISAL_GZIP;
    }
    if (state.avail_in == 0) {
      refill();
      state.next_in = reinterpret_cast<uint8_t*>(buffer_.data());
      state.avail_in = buffer_.size();
    }
    const auto before = std::pair(state.avail_in, state.avail_out);
    if (isal_inflate(&state) != ISAL_DECOMP_OK) fail("the file is damaged: its compressed data are corrupt");
    if (before == std::pair(state.avail_in, state.avail_out) && state.block_state != ISAL_BLOCK_FINISH)
      fail("the file is damaged or truncated: its compressed data end early");
  }
  return count - state.avail_out;
}

size_t ByteSource::read_some(void* target, size_t count) {
  count = inflater_ ? inflate(static_cast<uint8_t*>(target), count) : copy(static_cast<char*>(target), count);
  position_ += count;
  return count;
}

void ByteSource::read(void* target, size_t count) {
  if (read_some(target, count) < count)
    fail("the file is damaged or truncated: its data end after {} bytes", position_);
}

void ByteSource::skip_to(uint64_t position) {
  if (position > position_) require(static_cast<double>(position - position_));
  for (char ignored[4096]; position_ < position;)
    read(ignored, std::min<uint64_t>(sizeof ignored, position - position_));
}

void ByteSource::finish() {
  for (char ignored[4096]; inflater_ && read_some(ignored, sizeof ignored) > 0;) continue;
}

}  // namespace qc
