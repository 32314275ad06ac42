#pragma once

#include <string>
#include <string_view>

namespace qc {

struct SourceFile {
  std::string path;
  std::string text;
  bool is_library = false;

  // Line `number`, counted from 1, without its line break.
  std::string_view line(int number) const;
};

// Line and column count from 1; the column counts bytes.
struct Location {
  const SourceFile* file = nullptr;
  int line = 0;
  int column = 0;

  explicit operator bool() const { return file != nullptr; }
  bool operator==(const Location&) const = default;
  std::string file_and_line() const;
};

}  // namespace qc
