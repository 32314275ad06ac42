// A job on the host. host.cpp chooses between the ways of the other files here.
#pragma once

#include <cstddef>

#include "runtime/devices/cpu/team.h"
#include "runtime/order/job.h"

namespace qc::order {

using cpu::Team;

void run_on_host(const Job& job, const std::byte* source, std::byte* result, const Team& team);

// Many lines at once, each in a lane of a vector.
void run_short_lines(const Job& job, const std::byte* source, std::byte* result, const Team& team);

// One line, whose elements are adjacent, as are those of its result.
void run_long_line(const Job& job, const std::byte* source, std::byte* result, const Team& team);

// The quantiles of `count` lines, from their elements of the job's rank and upper rank.
void interpolate(const Job& job, const void* lower, const void* upper, std::byte* result, int64_t count);

}  // namespace qc::order
