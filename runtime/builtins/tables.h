// The groups of built-in functions. Their doc comments are in stdlib/, beside the rest of their topic.
#pragma once

#include "runtime/builtins/builtin.h"

namespace qc {

using Results = std::vector<Value>;

Builtins container_builtins();
Builtins figure_builtins();
Builtins file_builtins();
Builtins folder_builtins();
Builtins fourier_builtins();
Builtins help_builtins();
Builtins image_builtins();
Builtins linear_algebra_builtins();
Builtins make_builtins();
Builtins order_builtins();
Builtins plain_file_builtins();
Builtins region_builtins();
Builtins scan_builtins();
Builtins shape_builtins();
Builtins statistics_builtins();
Builtins string_builtins();
Builtins system_builtins();
Builtins text_builtins();
Builtins volume_builtins();

}  // namespace qc
