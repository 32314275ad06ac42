// Selects by a large mask where the arrays are. One launch counts what each run of the mask selects, which
// tells every run where its share starts. The kernels are in stdlib/scan.q.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

class MaskSelector {
 public:
  // Whether a mask of so many elements repays the launches.
  static bool suit(Context& context, int64_t count);

  MaskSelector(Context& context, ArrayPtr mask, Location location);

  int64_t selected() const { return selected_; }
  // A vector of the selected elements of `all`, which has as many as the mask.
  ArrayPtr take(const ArrayPtr& all);
  // The reverse: an array like the mask, with `values` at the selected places and anything elsewhere.
  ArrayPtr spread(const ArrayPtr& values);
  // The row-major offsets of the selected places.
  ArrayPtr offsets();

 private:
  void launch(const std::string& function, std::vector<ArrayPtr> arrays);

  Context& context_;
  ArrayPtr mask_;
  Location location_;
  ArrayPtr starts_;
  int64_t selected_ = 0;
};

}  // namespace qc
