// A stretch of a file, read from its start and unpacked on the way. Errors give the cause alone.
#pragma once

#include <memory>

#include "runtime/io/file.h"

struct inflate_state;

namespace qc {

// Deflate comes bare, or in one of two wrappers that end in a checksum.
enum class Packing : uint8_t { None, Deflate, Zlib, Gzip };

class ByteSource {
 public:
  ByteSource(const InputFile& file, Packing packing, uint64_t offset, uint64_t bytes);
  explicit ByteSource(const InputFile& file);  // All of it, which may be gzipped.
  ~ByteSource();

  uint64_t position() const { return position_; }
  // The most that can still come.
  uint64_t room() const { return limit_ - position_; }
  // An Error if there is no room for that many.
  void require(double bytes) const;

  // Less than `count` only at the end.
  size_t read_some(void* target, size_t count);
  void read(void* target, size_t count);
  // Goes forward only.
  void skip_to(uint64_t position);
  // Compares the checksum.
  void finish();

 private:
  void from_file(void* target, size_t count);
  void refill();
  size_t copy(char* target, size_t count);
  size_t inflate(uint8_t* target, uint32_t count);

  const InputFile& file_;
  Packing packing_;
  uint64_t offset_, unread_;  // In the file.
  uint64_t limit_;
  uint64_t position_ = 0;
  std::string buffer_;
  std::string_view waiting_;  // Of the buffer, if nothing is packed.
  std::unique_ptr<inflate_state> inflater_;
};

}  // namespace qc
