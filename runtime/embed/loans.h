// Arrays cross between a program and its caller so that neither keeps a hold on the other's memory: the
// caller's are lent for one call, and a result belongs to the caller alone.
#pragma once

#include "runtime/core/value.h"
#include "runtime/devices/device_choice.h"
#include "runtime/embed/view.h"

namespace qc::embed {

// The caller's arrays during one call. A dense one is used where it lies; any other is copied, and copied
// back if it was written. Equal views are one Array. Views that share only some elements may not be written.
class Loans {
 public:
  // The Array has no elements until begin().
  ArrayPtr add(const View& view);
  // The place of `value` among the arrays that were added, or -1.
  int find(const Value& value) const;

  void begin(DeviceChoice& devices);
  // Brings what was written to the caller's memory, or throws why it cannot. An array that anyone else still
  // holds gets elements of its own.
  void end(Device& device);
  // After end(), also one that threw: the places, in order, of the arrays whose caller's memory was written.
  const std::vector<int>& written() const { return written_; }

 private:
  struct Loan {
    View view;
    ArrayPtr array;
    bool is_in_place = false;
  };

  void give_back(Device& device, const Loan& loan) const;
  void refuse_overlap(const Loan& loan) const;

  std::vector<Loan> loans_;
  std::vector<int> written_;
};

// A copy that shares no array, cell or object with the program. What nobody else holds is not copied.
Value detach(Value value);

}  // namespace qc::embed
