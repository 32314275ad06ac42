// Compiled kernels and tuning results, kept between runs. Any failure counts as a miss.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace qc {

class DiskCache {
 public:
  explicit DiskCache(bool enabled) : enabled_(enabled) {}

  // `key` holds all that the entry depends on: the kernel's text, the device and its compiler.
  std::optional<std::string> find(std::string_view key) const;
  void put(std::string_view key, std::string_view data) const;

  struct Usage {
    std::filesystem::path folder;
    size_t entries = 0;
    size_t bytes = 0;
  };
  static Usage usage();
  static void clear();

 private:
  bool enabled_;
};

}  // namespace qc
