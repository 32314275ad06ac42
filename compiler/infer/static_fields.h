// What can be told about the fields of instances without running the program.
#pragma once

#include <map>

#include "compiler/infer/static_value.h"

namespace qc::lower {

// Any name may lead to a mutable instance, so what is assigned to one's field may be in that field of each.
class StaticFields {
 public:
  // An empty name stands for any field. False if this was already allowed for.
  bool assign(const std::string& name, const StaticValue& value);
  StaticValue read(const StaticValue& owner, const std::string& name, Type scalar) const;

 private:
  std::map<std::string, StaticValue> assigned_;
};

}  // namespace qc::lower
