// The files as the editor has them: its buffers, and the disk for the rest.
#pragma once

#include <filesystem>
#include <map>

#include "runtime/cli/lsp/document.h"
#include "runtime/core/options.h"

namespace qc::lsp {

struct Definition;

class Workspace {
 public:
  explicit Workspace(const Options& options);

  const Options& options() const { return options_; }
  // Where a buffer without a file finds its imports.
  void set_root(const std::string& uri);

  // Also for each new version.
  void open(const std::string& uri, std::string text);
  void close(const std::string& uri);
  const std::map<std::string, DocumentPtr>& buffers() const { return buffers_; }

  // Throws if it cannot be read.
  DocumentPtr load(const std::filesystem::path& path) const;
  // The file that an `import` names, or null.
  DocumentPtr imported(const Definition& import) const;
  // The document and then all that it imports, however indirectly.
  std::vector<DocumentPtr> with_imports(DocumentPtr document) const;

 private:
  Options options_;
  std::vector<std::filesystem::path> import_folders_;
  std::filesystem::path root_ = ".";
  std::map<std::string, DocumentPtr> buffers_;
};

bool is_same_file(const SourceFile& a, const SourceFile& b);

}  // namespace qc::lsp
