// Building blocks for code that a group of threads runs.
#pragma once

#include "compiler/ir/rewriter.h"

namespace qc::gpu {

// Records that `value`, which is not a sum, is always from 0 to `greatest`.
ir::Value bounded(ir::Builder& b, ir::Value value, int64_t greatest);

ir::Value thread_in_group(ir::Builder& b, int threads);
ir::Value thread_in_launch(ir::Builder& b, int threads);

// Runs `body` for each of 0..count-1, shared among the group's threads.
void share_out(ir::Builder& b, int threads, ir::Value count, const std::function<void(ir::Value)>& body);

ir::Value element_count(ir::Builder& b, const ir::Buffer& buffer);
int64_t byte_count(const ir::Buffer& local_buffer);
// Of all the buffers in that space which the kernel uses.
int64_t local_bytes(const ir::Kernel& kernel, ir::Space space);

// ir::rewrite_into, without forgetting what bounded() recorded.
void rewrite_threads(ir::Builder& b, const ir::Kernel& source, const ir::Rule& rule);

}  // namespace qc::gpu
