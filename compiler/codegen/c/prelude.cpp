#include "compiler/codegen/c/prelude.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "compiler/codegen/c/spelling.h"
#include "compiler/support/embedded.h"

namespace qc {
std::span<const EmbeddedFile> c_preludes();
}

namespace qc::codegen {
namespace {

using Words = std::unordered_set<std::string_view>;

struct Helper {
  Words names;
  std::string_view text;
};

std::string_view file_text(std::string_view file) {
  return std::ranges::find(c_preludes(), file, &EmbeddedFile::name)->text;
}

void add_words(Words& words, std::string_view code) {
  for_each_word(code, [&](std::string_view word) { words.insert(word); });
}

std::vector<Helper> helpers_in(std::string_view own_file) {
  constexpr std::string_view mark = "//:";
  std::vector<Helper> helpers;
  for (const std::string_view text : {file_text(own_file), file_text("common.cl")}) {
    for (size_t start = text.find(mark); start != std::string_view::npos;) {
      const size_t body = text.find('\n', start) + 1;
      const size_t next = text.find(mark, body);
      Helper& helper = helpers.emplace_back();
      add_words(helper.names, text.substr(start, body - start).substr(mark.size()));
      helper.text = text.substr(body, text.find_last_not_of('\n', next - 1) + 1 - body);
      start = next;
    }
  }
  return helpers;
}

const std::vector<Helper>& helpers(Dialect dialect) {
  static const std::vector<Helper> opencl = helpers_in("opencl.cl"), cuda = helpers_in("cuda.cuh");
  return dialect == Dialect::Cuda ? cuda : opencl;
}

std::string in_dialect(std::string text, Dialect dialect) {
  const Keywords& words = keywords(dialect);
  for (const auto& [mark, qualifiers] :
       {std::pair{std::string_view("HELPER"), words.helper}, {"SELDOM", words.seldom}}) {
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at))
      text.replace(at, mark.size(), qualifiers);
  }
  return text;
}

}  // namespace

std::string prelude_for(std::string_view code, Dialect dialect) {
  Words used;
  add_words(used, code);
  std::string text;
  for (const Helper& helper : helpers(dialect) | std::views::reverse) {
    if (std::ranges::none_of(helper.names, [&](std::string_view name) { return used.contains(name); }))
      continue;
    add_words(used, helper.text);
    // One-line definitions stand together.
    const bool is_brief = helper.text.find('\n') == std::string_view::npos && !text.starts_with("//");
    text.insert(0, std::string(helper.text) + (is_brief || text.empty() ? "\n" : "\n\n"));
  }
  return in_dialect(std::move(text), dialect);
}

bool is_reserved_word(const std::string& name) {
  static const Words words = [] {
    Words all;
    add_words(all, file_text("reserved.txt"));
    for (const Dialect dialect : {Dialect::OpenCl, Dialect::Cuda}) {
      for (const Helper& helper : helpers(dialect)) all.insert(helper.names.begin(), helper.names.end());
    }
    return all;
  }();
  return words.contains(name);
}

}  // namespace qc::codegen
