// Compiled kernels and tuning results, kept between runs. Any failure counts as a miss.
//
// Entries are machine code that qc runs. So a folder or an entry is used only if this user owns it and nobody
// else can write to it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "compiler/support/error.h"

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
    std::optional<Diagnostic> why_unused;
  };
  static Usage usage();
  static void clear();

 private:
  bool enabled_;
};

}  // namespace qc
