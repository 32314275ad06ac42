// What `qc fmt` and `qc test` look at when they are given a folder.
#pragma once

#include <filesystem>
#include <vector>

namespace qc::cli {

// Its own .q files and folders, sorted. Sets `error` if it cannot be read.
std::vector<std::filesystem::path> scripts_and_folders_in(const std::filesystem::path& folder,
                                                          std::error_code& error);

}  // namespace qc::cli
