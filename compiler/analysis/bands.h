// Bounds that move with one coordinate of the position.
//
// An interval says that `int(i/2) - 1` lies in -1..510. A band says that it lies within i/2 + [-1.5, -1], so
// one question gives the reach of every strip or tile of the grid. Bands follow sums, constant factors,
// rounding, clamps, choices and loop counters. Anything else gets the level band of its interval.
#pragma once

#include <unordered_map>

#include "compiler/analysis/bounds.h"

namespace qc::analysis {

struct Band {
  double slope = 0;
  double low = 0;
  double high = 0;

  // The whole numbers that it holds for these coordinates.
  ir::Interval over(const ir::Interval& coordinates) const;
  bool operator==(const Band&) const = default;
};

class Bands {
 public:
  // The box of `bounds` has the coordinate in 0..last.
  Bands(Bounds& bounds, int dimension, int64_t last)
      : bounds_(bounds), dimension_(dimension), last_(static_cast<double>(last)) {}

  Band operator()(ir::Value value);

 private:
  Band level(ir::Value value);
  std::optional<Band> derive(ir::Value value);
  std::optional<Band> of_operation(const ir::Inst& inst, ir::Value value);
  std::optional<Band> of_scaling(const ir::Inst& inst);
  Band tilted(const Band& band, double slope) const;
  std::array<Band, 2> aligned(const Band& a, const Band& b) const;
  double magnitude(const Band& band) const;

  Bounds& bounds_;
  int dimension_;
  double last_;
  std::unordered_map<int, Band> known_;  // By id.
};

}  // namespace qc::analysis
