// One version of a file's text. A place in it is a pointer, and a stretch of it a string_view.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/support/source.h"

namespace qc::lsp {

class Outline;

// As the protocol counts: from 0, and in UTF-16 code units.
struct Position {
  int line = 0;
  int character = 0;
};

struct Range {
  Position start;
  Position end;
};

struct Place {
  std::string uri;
  Range range;
};

int utf16_length(std::string_view text);

class Document {
 public:
  Document(std::string uri, SourceFile file);
  Document(const Document&) = delete;
  ~Document();

  const std::string& uri() const { return uri_; }
  const SourceFile& file() const { return file_; }
  // Without a byte order mark.
  std::string_view text() const;

  // What lies beyond a line or the text is taken for its end.
  const char* at(Position position) const;
  const char* at(Location location) const;
  Position position(const char* place) const;
  Range range(std::string_view part) const;
  Place place(std::string_view part) const { return {uri_, range(part)}; }

  // Made at first use.
  const Outline& outline() const;

 private:
  std::string_view line(int index) const;

  std::string uri_;
  SourceFile file_;
  std::vector<const char*> line_starts_;
  mutable std::unique_ptr<Outline> outline_;
};

using DocumentPtr = std::shared_ptr<const Document>;

}  // namespace qc::lsp
