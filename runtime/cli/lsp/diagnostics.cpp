// What `qc check` finds, each fault at a place in the document that was checked.
#include <algorithm>

#include "runtime/cli/check.h"
#include "runtime/cli/lsp/features.h"
#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {
namespace {

// The word, string or sign that starts here.
std::string_view marked(const Document& document, Location location) {
  const std::string_view rest(document.at(location), end_of(document.text()));
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  if (line.starts_with('"')) return line.substr(0, std::min(line.find('"', 1), line.size() - 1) + 1);
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) || byte == '_' || byte >= 0x80; };
  return line.substr(0, std::max<size_t>(std::ranges::find_if_not(line, is_letter) - line.begin(), 1));
}

class Placer {
 public:
  Placer(const Workspace& workspace, const Document& document) : workspace_(workspace), document_(document) {}

  Problem place(const Diagnostic& fault) {
    Problem problem{.is_warning = fault.is_warning, .message = fault.message};
    if (!fault.fix.empty()) problem.message += "\nfix: " + fault.fix;
    if (is_here(fault.location)) {
      problem.range = place(fault.location).range;
    } else if (fault.location) {
      const std::string file = std::filesystem::path(fault.location.file->path).filename().string();
      problem.message = fmt::format("{}:{}: {}", file, fault.location.line, problem.message);
      problem.range = way_to(fault);
      if (is_readable(fault.location)) problem.related.push_back({place(fault.location), fault.message});
    }
    for (const Note& note : fault.notes) {
      if (is_readable(note.location))
        problem.related.push_back({place(note.location), note.text});
      else
        problem.message += "\nnote: " + note.text;
    }
    return problem;
  }

 private:
  static bool is_readable(Location location) { return location && !location.file->is_library; }
  bool is_here(Location location) const { return location && is_same_file(*location.file, document_.file()); }

  Place place(Location location) {
    DocumentPtr& other = others_[location.file];
    if (!other && !is_here(location)) other = workspace_.load(location.file->path);
    const Document& home = other ? *other : document_;
    return home.place(marked(home, location));
  }

  // Of a fault in another file: the call or the import that leads there.
  Range way_to(const Diagnostic& fault) {
    for (const Note& note : fault.notes)
      if (is_here(note.location)) return place(note.location).range;
    for (const Definition* import : document_.outline().imports()) {
      const DocumentPtr imported = workspace_.imported(*import);
      for (const DocumentPtr& reached :
           imported ? workspace_.with_imports(imported) : std::vector<DocumentPtr>())
        if (is_same_file(reached->file(), *fault.location.file)) return document_.range(import->name);
    }
    return {};
  }

  const Workspace& workspace_;
  const Document& document_;
  std::map<const SourceFile*, DocumentPtr> others_;
};

}  // namespace

std::vector<Problem> problems(Program& program, const Workspace& workspace, const Document& document) {
  Placer placer(workspace, document);
  std::vector<Problem> found;
  for (const Diagnostic& fault : cli::find_faults(program, document.file().path, workspace.options().scalar))
    found.push_back(placer.place(fault));
  return found;
}

}  // namespace qc::lsp
