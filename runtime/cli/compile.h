#pragma once

#include <span>

#include "compiler/infer/static_host.h"
#include "runtime/core/options.h"

namespace qc::cli {

// What `qc compile` writes for `target`, which is one of compile_targets().
std::string compiled_text(std::string_view target, std::span<const lower::StaticKernel> kernels,
                          const Options& options);

}  // namespace qc::cli
