#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace qc {

// Unwritten memory for an array. Large blocks are kept for reuse when freed, because the page faults of fresh
// memory cost more than most kernels.
std::shared_ptr<std::byte> allocate_host(size_t bytes);

// For libraries that abort or spin when they find no memory, so that their callers must look first.
bool is_memory_capped();  // As by `ulimit -v` or `ulimit -d`.
bool has_room(size_t bytes);
// Throws an Error that names `user` if there is none.
void require_room(size_t bytes, std::string_view user);

}  // namespace qc
