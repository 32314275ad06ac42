#pragma once

#include "compiler/lower/host.h"

namespace qc::lower {

// Lowers again until nothing has changed under it: the host has widened no array, and `wide` suits the arrays
// that the code has met.
template <class HostType, class Lower>
auto until_settled(HostType& host, bool& wide, const Lower& lower) {
  for (;; host.restart()) {
    try {
      auto lowered = lower();
      if constexpr (requires { host.has_wide_array(); }) {
        if (!wide && host.has_wide_array()) {
          wide = true;
          continue;
        }
      }
      return lowered;
    } catch (const Widened&) {
      continue;
    }
  }
}

}  // namespace qc::lower
