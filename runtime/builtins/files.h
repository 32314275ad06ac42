// What the functions that read and write files share.
#pragma once

#include "runtime/builtins/builtin.h"
#include "runtime/io/file.h"

namespace qc {

// Argument `i` as a file's name. A leading ~/ is the home folder.
std::filesystem::path path_argument(const Call& call, int i);
// Argument `i` as the name of a real element type.
Type real_type_argument(const Call& call, int i, std::string_view expected);

// A place warns only once, so one warning tells all that is amiss: `subject`, and then each cause.
void warn_of(const Call& call, std::string_view subject, const Doubts& doubts);
// Asking for too narrow a type is more likely a wrong guess about the file than a wish to clip it.
void warn_of_narrow_type(const Call& call, Type stored, Type asked);

}  // namespace qc
