// The parser, the interpreter and LLVM recurse deeply, and a host's thread may have very little stack.
#pragma once

#include <pthread.h>

#include <functional>
#include <optional>
#include <span>

namespace qc {

// The one that the caller runs on. Empty if it is not known.
std::span<const char> current_stack();

// Runs `action` on this thread, but on a stack of qc's own if little is left of the caller's.
void with_deep_stack(const std::function<void()>& action);

// Nothing if the system refuses, and then `body` does not run.
std::optional<pthread_t> start_thread(size_t stack_bytes, std::function<void()> body);

}  // namespace qc
