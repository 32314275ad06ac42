// Walks over all that values hold, through cells, objects and captures.
#pragma once

#include <span>

#include "runtime/core/value.h"

namespace qc::interp {

// Brings each array to the host, and frees its copy on the device.
void evict_arrays(std::span<const Value> roots);

// Replaces each value by one that shares nothing changeable with it. What they shared, the copies share.
void copy_deeply(std::vector<Value*> values);

}  // namespace qc::interp
