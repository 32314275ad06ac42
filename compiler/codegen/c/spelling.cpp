#include "compiler/codegen/c/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/codegen/c/prelude.h"

namespace qc::codegen {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_letter(char c) { return is_lower(c) || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_reserved(const std::string& name) {
  constexpr std::array prefixes{"as_",      "atom", "cl_",  "cles_", "compare_swap",
                                "convert_", "cuda", "get_", "wrap_"};
  const bool may_be_macro = name.size() > 1 && !is_lower(name[0]) && !is_lower(name[1]);
  const std::string without_lanes = name.substr(0, name.find_first_of("0123456789"));  // float4
  return !is_letter(name[0]) || may_be_macro || name.ends_with("_t") || is_reserved_word(without_lanes) ||
         std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::string identifier(std::string_view wanted) {
  std::string stem;
  for (const char c : wanted) {
    if (is_letter(c) || is_digit(c)) {
      stem += c;
    } else if (!stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty()) return "unnamed";
  return is_reserved(stem) ? (stem.starts_with('_') ? "my" : "my_") + stem : stem;
}

std::string float_literal(double value, Type type) {
  const bool single = type == Type::F32;
  if (!std::isfinite(value)) {
    return fmt::format("{}{}{}", value < 0 ? "-" : "", single ? "" : "(double)",
                       std::isnan(value) ? "NAN" : "INFINITY");
  }
  std::string text = single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return single ? text + "f" : text;
}

}  // namespace

const Keywords& keywords(Dialect dialect) {
  static constexpr Keywords opencl{.global = "__global ",
                                   .shared = "__local ",
                                   .no_alias = "restrict",
                                   .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
                                   .group_id = "get_group_id(0)",
                                   .group_count = "get_num_groups(0)",
                                   .local_id = "get_local_id(0)",
                                   .helper = "static inline",
                                   .seldom = "static __attribute__((noinline))"};
  static constexpr Keywords cuda{.global = "",
                                 .shared = "__shared__ ",
                                 .no_alias = "__restrict__",
                                 .barrier = "__syncthreads()",
                                 .group_id = "blockIdx.x",
                                 .group_count = "gridDim.x",
                                 .local_id = "threadIdx.x",
                                 .helper = "static __device__ __forceinline__",
                                 .seldom = "static __device__ __attribute__((noinline))"};
  return dialect == Dialect::OpenCl ? opencl : cuda;
}

std::string_view element_name(Type type) {
  constexpr std::array names{"uchar", "signed char", "uchar", "short", "ushort", "int",
                             "uint",  "long",        "ulong", "float", "double"};
  return names.at(static_cast<int>(real_type(type)));
}

std::string_view register_name(Type type) { return type == Type::Bool ? "bool" : element_name(type); }

std::string literal(ir::Value constant) {
  const int64_t bits = constant.bits;
  switch (constant.type) {
    case Type::Bool: return bits ? "true" : "false";
    case Type::F32:
    case Type::F64: return float_literal(constant.number().real, constant.type);
    case Type::U32: return fmt::format("{}u", static_cast<uint32_t>(bits));
    case Type::U64: return fmt::format("{}UL", static_cast<uint64_t>(bits));
    // The least value has no literal: C reads a minus sign and a number that is too large.
    case Type::I64: return bits == INT64_MIN ? fmt::format("({}L - 1)", bits + 1) : fmt::format("{}L", bits);
    default: return bits == INT32_MIN ? fmt::format("({} - 1)", bits + 1) : std::to_string(bits);
  }
}

std::string comment_text(std::string_view text) {
  constexpr size_t longest = 100;
  std::string clean;
  for (const char c : text) {
    const bool is_trigraph = c == '/' && clean.ends_with("??");
    const char shown = c >= ' ' && c <= '~' && c != '\\' && !is_trigraph ? c : ' ';
    if (shown != ' ' || (!clean.empty() && clean.back() != ' ')) clean += shown;
    if (clean.size() >= longest) return clean + "...";
  }
  if (clean.ends_with(' ')) clean.pop_back();
  return clean;
}

void for_each_word(std::string_view code, const std::function<void(std::string_view)>& visit) {
  const auto is_word_part = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  while (!code.empty()) {
    const size_t length = std::ranges::find_if_not(code, is_word_part) - code.begin();
    if (length > 0) visit(code.substr(0, length));
    code.remove_prefix(code.starts_with("//") ? std::min(code.find('\n'), code.size())
                                              : std::max<size_t>(length, 1));
  }
}

bool mentions(std::string_view code, std::string_view name) {
  bool found = false;
  if (code.find(name) != std::string_view::npos)
    for_each_word(code, [&](std::string_view word) { found |= word == name; });
  return found;
}

std::string Names::take(std::string_view wanted) {
  const std::string stem = identifier(wanted);
  std::string name = stem;
  while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++last_suffix_[stem] + 1);
  return name;
}

void Names::give_back(std::string_view wanted, const std::string& name) {
  taken_.erase(name);
  if (const std::string stem = identifier(wanted); name != stem) --last_suffix_[stem];
}

}  // namespace qc::codegen
