#pragma once

#include <filesystem>

#include "runtime/graphics/plot.h"

namespace qc {

// A program's figures, which go to the terminal or else to numbered files. A lone picture shows at once.
// Anything else waits for its labels, series and panels, until the next figure starts or show_pending() is
// called. Drawing never wipes out what has not been shown: it starts the next figure instead.
class Figures {
 public:
  std::string file_prefix;  // Of "PREFIX-figure-1.png".

  void start_figure();
  // Makes the panel at `place` the current one.
  void choose_panel(const Box& place);
  void show_image(Image image);
  // The current panel with these added, which the caller may set up further.
  Plot& add_series(std::vector<Series> series);

  Plot& panel() { return current_.plots[panel_]; }
  // To be called after a change to panel() that shows.
  void refresh();
  void set_colour_map(const ColourMap& map);
  void set_figure_title(std::string title);

  void show_pending();
  void save(const std::filesystem::path& path) const;

 private:
  void next_figure(Figure figure);
  void clear_panel();
  ArrayPtr pixels() const;
  void show();

  Figure current_;
  size_t panel_ = 0;
  bool is_panel_chosen_ = false;  // By choose_panel(), and nothing was drawn since.
  ColourMap chart_colours_;       // The last that was set, for further calls of `imagesc`.
  bool is_pending_ = false;
  bool is_announced_ = false;  // Its file was named since the last show_pending().
  int number_ = 0;             // Of the current figure; 0 until it is shown.
  int shown_count_ = 0;
};

}  // namespace qc
