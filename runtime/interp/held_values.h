// Walks over all that values hold, through cells, objects and captures.
#pragma once

#include <span>

#include "runtime/core/value.h"

namespace qc::interp {

// The numbers, arrays and strings in them, however deep, the shallowest first.
std::vector<const Value*> leaves(std::span<const Value> roots);

// Brings each array to the host, and frees its copy on the device.
void evict_arrays(std::span<const Value> roots);

// Replaces each value by one that shares nothing changeable with it. What they shared, the copies share.
void copy_deeply(std::vector<Value*> values);

}  // namespace qc::interp
