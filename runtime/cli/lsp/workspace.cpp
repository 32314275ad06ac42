#include "runtime/cli/lsp/workspace.h"

#include <uriparser/Uri.h>
#include <utf8.h>

#include <algorithm>

#include "compiler/sema/imports.h"
#include "compiler/sema/library_index.h"
#include "compiler/support/error.h"
#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {
namespace {

namespace fs = std::filesystem;

// Empty unless it is that of a file.
fs::path path_of(const std::string& uri) {
  std::string path(uri.size() + 1, '\0');
  if (uri.starts_with("file:")) uriUriStringToUnixFilenameA(uri.c_str(), path.data());
  return path.c_str();
}

std::string uri_of(const fs::path& path) {
  const std::string whole = fs::absolute(path).lexically_normal().string();
  std::string uri(3 * whole.size() + sizeof "file://", '\0');
  uriUnixFilenameToUriStringA(whole.c_str(), uri.data());
  return uri.c_str();
}

}  // namespace

bool is_same_file(const SourceFile& a, const SourceFile& b) {
  return a.is_library == b.is_library && sema::file_identity(a.path) == sema::file_identity(b.path);
}

Workspace::Workspace(const Options& options)
    : options_(options), import_folders_(sema::folders_of_qc_path()) {
  import_folders_.insert(import_folders_.end(), options.import_folders.begin(), options.import_folders.end());
}

void Workspace::set_root(const std::string& uri) {
  if (fs::path path = path_of(uri); !path.empty()) root_ = std::move(path);
}

void Workspace::open(const std::string& uri, std::string text) {
  fs::path path = path_of(uri);
  if (path.empty()) {
    std::string name = uri;
    std::ranges::replace(name, '/', '_');
    path = root_ / name;
  }
  DocumentPtr document = std::make_shared<Document>(uri, SourceFile{path.string(), std::move(text)});
  sema::unsaved_files()[sema::file_identity(path)] = {document, &document->file().text};
  buffers_[uri] = std::move(document);
}

void Workspace::close(const std::string& uri) {
  if (const auto closed = buffers_.extract(uri))
    sema::unsaved_files().erase(sema::file_identity(closed.mapped()->file().path));
}

DocumentPtr Workspace::load(const fs::path& path) const {
  for (const auto& [uri, document] : buffers_)
    if (is_same_file(document->file(), {path.string()})) return document;
  std::string text = sema::read_source(path, {});
  // An editor that opens the file does not count it.
  if (utf8::starts_with_bom(text)) text.erase(0, 3);
  return std::make_shared<Document>(uri_of(path), SourceFile{path.string(), std::move(text)});
}

DocumentPtr Workspace::imported(const Definition& import) const {
  const ast::Expr named{.kind = ast::ExprKind::String,
                        .location = {&import.document->file()},
                        .text = std::string(import.name.substr(1, import.name.size() - 2))};
  try {
    if (const auto path = sema::find_import(named, import_folders_)) return load(*path);
  } catch (const Error&) {
    return nullptr;  // The check reports it.
  }
  const EmbeddedFile* module = find_module(sema::imported_file_name(named.text));
  if (!module) return nullptr;
  return std::make_shared<Document>("",
                                    SourceFile{std::string(module->name), std::string(module->text), true});
}

std::vector<DocumentPtr> Workspace::with_imports(DocumentPtr document) const {
  std::vector<DocumentPtr> all{std::move(document)};
  for (size_t i = 0; i < all.size(); ++i) {
    for (const Definition* import : all[i]->outline().imports()) {
      DocumentPtr next = imported(*import);
      const auto is_next = [&](const DocumentPtr& known) {
        return is_same_file(known->file(), next->file());
      };
      if (next && std::ranges::none_of(all, is_next)) all.push_back(std::move(next));
    }
  }
  return all;
}

}  // namespace qc::lsp
