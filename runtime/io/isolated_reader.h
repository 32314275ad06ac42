// Runs a reader in a process of its own, for a library that aborts, crashes or prints when a file is damaged.
#pragma once

#include "runtime/io/volume.h"

namespace qc {

// Names the file of a folder that the reader turns to, so that a failure is laid at its door. "" is none.
using TurnTo = std::function<void(const std::string& name)>;

// What `read` tells its sink reaches `sink`, and its Error is thrown here. It prints nothing.
void read_isolated(const std::function<void(VolumeSink&, const TurnTo&)>& read, VolumeSink& sink,
                   const std::function<void()>& on_turn);

}  // namespace qc
