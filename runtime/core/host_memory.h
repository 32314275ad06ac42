#pragma once

#include <cstddef>
#include <memory>

namespace qc {

// Unwritten memory for an array. Large blocks are kept for reuse when freed, because the page faults of fresh
// memory cost more than most kernels.
std::shared_ptr<std::byte> allocate_host(size_t bytes);

}  // namespace qc
