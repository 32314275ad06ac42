// A line on stderr that shows how long work is going. Only a terminal gets it, and any other output erases
// it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace qc {

// Cheap enough to call in a loop: it redraws ten times a second at most.
void show_progress(std::string_view label, int64_t done, int64_t total);
void erase_progress();

// For work that mostly ends soon, and then shows nothing.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label) : label_(std::move(label)) {}
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine();

  // It also throws at Ctrl-C.
  void show(int64_t done, int64_t total) const;

 private:
  std::string label_;
  std::chrono::steady_clock::time_point due_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
};

}  // namespace qc
