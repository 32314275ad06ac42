#pragma once

#include "runtime/core/profile.h"

namespace qc::cli {

// The tables of --profile.
std::string profile_tables(const Profile& profile);

// The JSON of --trace, in Chrome's trace event format.
std::string chrome_trace(const Profile& profile);

}  // namespace qc::cli
