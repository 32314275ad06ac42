#include "runtime/io/npy.h"

#include <cstring>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/loading.h"

namespace {

qc::Value decode(std::string_view file) {
  qc::SmallLoading loading;
  const auto read = [&](void* target, size_t count) {
    if (count > file.size()) std::abort();
    std::memcpy(target, file.data(), count);
    file.remove_prefix(count);
  };
  return qc::read_npy(file.size(), read, loading);
}

std::string encode(const qc::Value& value) {
  std::string file;
  qc::write_npy(value, [&](std::string_view bytes) { file += bytes; });
  return file;
}

void check(std::string_view file) { qc::read_and_round_trip(file, decode, encode); }

}  // namespace

QC_FUZZ(check)
