// The words of the IR's text, which the printer and the parser share.
#pragma once

#include <array>

#include "compiler/ir/ir.h"

namespace qc::ir::notation {

// In the order of their enumerations.
inline constexpr std::array types{"bool", "i8",  "u8",  "i16", "u16", "i32", "u32",
                                  "i64",  "u64", "f32", "f64", "c32", "c64"};
inline constexpr std::array spaces{"global", "shared", "private"};
inline constexpr std::array site_kinds{"bounds", "message", "warning", "doubt"};

// "CompareSwap" is written "compare_swap".
const std::string& mnemonic(Op op);
std::optional<Op> op_called(std::string_view mnemonic);

// What an instruction's `index` stands for, which is written before its operands.
enum class Subject : uint8_t { None, Buffer, Param, Output, Dimension };
Subject subject(Op op);
// With no subject, it is written after them as KEY=N.
std::string_view index_key(Op op);

// Each word says that a member of Access is not as by default.
struct Flag {
  std::string_view word;
  bool Access::*member;
};
inline constexpr std::array access_flags{Flag{"unstated", &Access::mode_is_stated},
                                         Flag{"nonatomic", &Access::atomic}, Flag{"nearby", &Access::nearby},
                                         Flag{"masked", &Access::masked}};

// Names with other characters, or with a digit first, are put in quotes.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80);
}

}  // namespace qc::ir::notation
