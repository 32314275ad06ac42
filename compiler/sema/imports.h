// Finds and reads the files of a program.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/syntax/ast.h"

namespace qc::sema {

std::vector<std::filesystem::path> folders_of_qc_path();

// The same for every path to a file, which need not exist.
std::filesystem::path file_identity(const std::filesystem::path& path);

// The texts that an editor holds, by identity. They stand in for the disk, whether or not it has the files.
std::map<std::filesystem::path, std::shared_ptr<const std::string>>& unsaved_files();

// Without folders, also those of Windows. For "x.dll" it is "x.q".
std::string imported_file_name(const std::string& path);

// "Quasar.Runtime.dll" and its kin.
bool is_quasar_assembly(const std::string& path);

// The file that `import path` names, or nothing for a name of the standard library or an assembly of Quasar.
// Throws if there is none.
std::optional<std::filesystem::path> find_import(const ast::Expr& path,
                                                 std::span<const std::filesystem::path> folders);

// Stops just beyond the limit on a source file's size, so that an endless file is refused too.
std::string read_source(const std::filesystem::path& path, Location named_at);

}  // namespace qc::sema
