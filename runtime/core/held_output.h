// Text for stdout that waits a moment, in case a better version follows: a picture, for its title.
#pragma once

#include <string>

namespace qc {

// Replaces the text that waits. It is written after half a second, or before any other output.
void hold_output(std::string text);
// Writes it now. Any thread may call this one.
void release_held_output();
// Forgets it, and ends the thread that keeps the time.
void drop_held_output();

}  // namespace qc
