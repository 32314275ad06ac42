// What Tab offers: commands, names, fields, modes and paths.
#pragma once

#include <span>

#include "runtime/cli/repl/line_editor.h"
#include "runtime/interp/session.h"

namespace qc::cli {

Completions complete(Session& session, std::span<const std::string> commands, std::string_view before_cursor);

}  // namespace qc::cli
