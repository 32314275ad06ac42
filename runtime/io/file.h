// Whole files in and out. Failures throw an Error that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace qc {

std::string read_file(const std::filesystem::path& path);

// Writes a temporary file and renames it, so that a reader or a failure sees the old contents or the new,
// never a part. A symbolic link is followed and permissions are kept. Pipes and devices are written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// ".png" for "A.PNG".
std::string lower_case_extension(const std::filesystem::path& path);

}  // namespace qc
