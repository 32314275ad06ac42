// Before-and-after tests of a pass, in the text of compiler/ir/text.h.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <unordered_map>

#include "compiler/ir/text.h"

namespace qc::ir {

// Puts each pure instruction just before its first use, within its own block.
inline void order_by_use(Block& block) {
  std::unordered_map<int, std::unique_ptr<Inst>*> waiting;
  std::vector<std::unique_ptr<Inst>> insts = std::move(block.insts);
  block.insts.clear();
  std::function<void(const Values&)> place = [&](const Values& used) {
    for (const Value value : used) {
      const auto definition = waiting.extract(value.id);
      if (!definition) continue;
      place((*definition.mapped())->operands);
      block.insts.push_back(std::move(*definition.mapped()));
    }
  };
  std::function<void(const Inst&)> place_uses = [&](const Inst& inst) {
    place(inst.operands);
    for (const Block& region : inst.regions) {
      for (const auto& inner : region.insts) place_uses(*inner);
      place(region.yields);
    }
  };
  for (std::unique_ptr<Inst>& inst : insts) {
    if (is_pure(inst->op)) {
      waiting.emplace(inst->result().id, &inst);
      continue;
    }
    for (Block& region : inst->regions) order_by_use(region);
    place_uses(*inst);
    block.insts.push_back(std::move(inst));
  }
  place(block.yields);
  for (const std::unique_ptr<Inst>& unused : insts) {
    if (unused) place(unused->results);
  }
}

// The text without what means nothing: the names of values, and the order of a block's pure instructions.
inline std::string comparable_text(Kernel kernel) {
  verify(kernel);
  order_by_use(kernel.body);
  for (ValueInfo& value : kernel.values) value.name.clear();
  return print(kernel);
}

inline void expect_same_text(const std::string& found, const std::string& expected) {
  EXPECT_TRUE(found == expected) << "found\n" << found << "but expected\n" << expected;
}

inline void expect_pass(const std::function<Kernel(const Kernel&)>& pass, std::string_view before,
                        std::string_view after) {
  expect_same_text(comparable_text(pass(parse(before))), comparable_text(parse(after)));
}

}  // namespace qc::ir
