#pragma once

#include "runtime/core/options.h"

namespace qc {

// The default options, with the device of QC_DEVICE and the import folders of QC_PATH.
Options options_from_environment();

}  // namespace qc
