// Whole files in and out. Failures throw an Error that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "compiler/support/error.h"

namespace qc {

std::string read_file(const std::filesystem::path& path);

// Writes a temporary file and renames it, so that a reader or a failure sees the old contents or the new,
// never a part. A symbolic link is followed and permissions are kept. Pipes and devices are written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Runs `action`, and puts 'cannot VERB "PATH": ' before the message of an Error that it throws.
template <class Action>
auto about_file(std::string_view verb, const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (Error& error) {
    error.first().message = fmt::format("cannot {} \"{}\": {}", verb, path.string(), error.what());
    throw;
  }
}

// ".png" for "A.PNG".
std::string lower_case_extension(const std::filesystem::path& path);

}  // namespace qc
