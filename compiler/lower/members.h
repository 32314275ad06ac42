// The members of instances, and the fields of the host's objects that a loop writes.
//
// Those fields live in registers while the loop runs. Together they are one Instance without a class, which
// each frame hands to the next, so that paths meet for them as they do for variables.
#pragma once

#include "compiler/lower/arrays.h"

namespace qc::lower {

// Whether host code could tell two names of such an instance from two copies.
bool has_identity(const ast::Class& of_class);

class Members {
 public:
  Members(Inputs& inputs, Arrays& arrays) : inputs_(inputs), arrays_(arrays) {}

  // Not Pending, and a fixed vector is in registers.
  Symbol of(const Symbol& instance, size_t index);
  // An Instance in place of a Record that has a class. Neither may change from then on.
  Symbol as_value(const Symbol& symbol);

  // What the field `input` of an object holds now. It is read before it is written.
  Symbol read(const Symbol& written, int input);
  void write(Symbol& written, int input, Symbol value);
  const std::vector<int>& written_fields() const { return written_fields_; }
  void note_change(int object) { changed_.insert(object); }
  // Throws if an object has been changed that as_value() has copied.
  void require_copies_unchanged() const;

 private:
  Inputs& inputs_;
  Arrays& arrays_;
  std::vector<int> written_fields_;
  std::set<int> copied_, changed_;
};

}  // namespace qc::lower
