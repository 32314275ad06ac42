#include "compiler/ir/notation.h"

#include <algorithm>
#include <cctype>

namespace qc::ir::notation {
namespace {

std::string snake_case(std::string_view name) {
  std::string text;
  for (char letter : name) {
    if (std::isupper(letter) && !text.empty()) text += '_';
    text += static_cast<char>(std::tolower(letter));
  }
  return text;
}

const std::vector<std::string>& mnemonics() {
#define QC_IR_MNEMONIC(name, ...) snake_case(#name),
  static const std::vector<std::string> all{QC_IR_OPS(QC_IR_MNEMONIC)};
  return all;
}

}  // namespace

const std::string& mnemonic(Op op) { return mnemonics()[static_cast<int>(op)]; }

std::optional<Op> op_called(std::string_view mnemonic) {
  const auto found = std::ranges::find(mnemonics(), mnemonic);
  if (found == mnemonics().end()) return std::nullopt;
  return static_cast<Op>(found - mnemonics().begin());
}

Subject subject(Op op) {
  if (is_access(op) || op == Op::LoadRun || op == Op::StoreRun) return Subject::Buffer;
  if (op == Op::Param) return Subject::Param;
  if (op == Op::Reduce) return Subject::Output;
  return op >= Op::Position && op <= Op::LocalId ? Subject::Dimension : Subject::None;
}

std::string_view index_key(Op op) {
  switch (op) {
    case Op::Lanes: return "width";
    case Op::Fault:
    case Op::Print: return "site";
    case Op::Slide: return "distance";
    default: return "index";
  }
}

}  // namespace qc::ir::notation
