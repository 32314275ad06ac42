#pragma once

#include <filesystem>

#include "runtime/graphics/plot.h"

namespace qc {

// A program's figures, which go to the terminal or else to numbered files. A picture shows at once. A plot
// waits for its labels and further series, until the next figure starts or show_pending() is called.
class Figures {
 public:
  std::string file_prefix;  // Of "PREFIX-figure-1.png".
  bool hold = false;        // New series join the current figure.

  void start_figure();
  void show_picture(ArrayPtr picture);
  void add_series(std::vector<Series> series);
  void set_title(std::string title);
  // The current figure, to be labelled.
  Plot& edit();

  void show_pending();
  void save(const std::filesystem::path& path) const;

 private:
  bool is_empty() const { return !current_.picture && current_.series.empty(); }
  ArrayPtr pixels() const;
  void show();

  Plot current_;
  bool is_pending_ = false;
  int number_ = 0;  // Of the current figure; 0 until it is shown.
  int shown_count_ = 0;
};

}  // namespace qc
