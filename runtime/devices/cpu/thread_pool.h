// The threads that all cpu devices of a process share.
#pragma once

#include <functional>

namespace qc::cpu {

// The cores that this process may use; 1 in the child of a fork.
int usable_cores();

// Calls `work(0)`, and meanwhile offers 1 to `count` - 1 to a thread each. A thread that is busy elsewhere,
// or has not begun by the time that `work(0)` returns, is left out. So `work(0)` must be able to do it all.
void run_together(int count, const std::function<void(int)>& work);

}  // namespace qc::cpu
