#include "runtime/cli/lsp/document.h"

#include <utf8.h>

#include <algorithm>

#include "runtime/cli/lsp/outline.h"

namespace qc::lsp {

int utf16_length(std::string_view text) {
  return static_cast<int>(utf8::utf8to16(utf8::replace_invalid(text)).size());
}

Document::Document(std::string uri, SourceFile file) : uri_(std::move(uri)), file_(std::move(file)) {
  const std::string& all = file_.text;
  const char line_end = all.find('\n') == std::string::npos ? '\r' : '\n';
  line_starts_.push_back(all.data());
  for (const char& byte : all)
    if (byte == line_end) line_starts_.push_back(&byte + 1);
}

Document::~Document() = default;

std::string_view Document::text() const {
  return std::string_view(file_.text).substr(utf8::starts_with_bom(file_.text) ? 3 : 0);
}

std::string_view Document::line(int index) const {
  const char* end = file_.text.data() + file_.text.size();
  if (index >= std::ssize(line_starts_)) return {end, end};
  index = std::max(index, 0);
  const std::string_view whole(line_starts_[index],
                               index + 1 < std::ssize(line_starts_) ? line_starts_[index + 1] : end);
  return whole.substr(0, whole.find_last_not_of("\r\n") + 1);
}

const char* Document::at(Position position) const {
  const std::string_view whole = line(position.line);
  const char *place = whole.data(), *end = place + whole.size();
  for (int units = 0; units < position.character && place < end;)
    units += utf8::next(place, end) > 0xFFFF ? 2 : 1;
  return place;
}

const char* Document::at(Location location) const {
  const std::string_view whole = line(location.line - 1);
  const char* start = std::max(whole.data(), text().data());
  return std::min(start + std::max(location.column - 1, 0), whole.data() + whole.size());
}

Position Document::position(const char* place) const {
  const auto start = std::ranges::upper_bound(line_starts_, place) - 1;
  return {static_cast<int>(start - line_starts_.begin()), utf16_length({*start, place})};
}

Range Document::range(std::string_view part) const {
  return {position(part.data()), position(part.data() + part.size())};
}

const Outline& Document::outline() const {
  if (!outline_) outline_ = std::make_unique<Outline>(*this);
  return *outline_;
}

}  // namespace qc::lsp
