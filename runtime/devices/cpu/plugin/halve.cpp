#include "runtime/devices/cpu/plugin/halve.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

#include <algorithm>

namespace qc::cpu {
namespace {

// In instructions. A shorter half does not repay a thread and a module of its own.
constexpr int64_t shortest_half = 400;
// A call moves its arguments and results, and may save and restore all vector registers.
constexpr size_t saving_cost = 64;
constexpr double work_per_call_cost = 50;

// Runs of moves between lanes end as one shuffle.
int64_t length_of(const llvm::BasicBlock& block) {
  return std::ranges::count_if(block, [](const llvm::Instruction& inst) {
    return !llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(inst);
  });
}

double frequency_of(const llvm::BasicBlock& block, const llvm::BlockFrequencyInfo& frequencies) {
  return static_cast<double>(frequencies.getBlockFreq(&block).getFrequency());
}

// A block with all that it dominates.
struct Region {
  llvm::BasicBlock* entry = nullptr;
  int64_t length = 0;
  double work = 0;  // Its instructions, each times how often it runs by LLVM's estimate.
};

// The whole kernel is the last.
std::vector<Region> find_regions(llvm::DominatorTree& tree, const llvm::BlockFrequencyInfo& frequencies) {
  std::vector<Region> regions;
  llvm::DenseMap<llvm::DomTreeNode*, Region> sums;
  for (llvm::DomTreeNode* node : llvm::post_order(tree.getRootNode())) {
    Region region{node->getBlock(), length_of(*node->getBlock())};
    region.work = static_cast<double>(region.length) * frequency_of(*region.entry, frequencies);
    for (llvm::DomTreeNode* child : node->children()) {
      region.length += sums[child].length;
      region.work += sums[child].work;
    }
    regions.push_back(sums[node] = region);
  }
  return regions;
}

llvm::Function* outline_half(llvm::Function& kernel) {
  llvm::EliminateUnreachableBlocks(kernel);
  llvm::DominatorTree tree(kernel);
  const llvm::LoopInfo loops(tree);
  const llvm::BranchProbabilityInfo odds(kernel, loops, nullptr, &tree);
  const llvm::BlockFrequencyInfo frequencies(kernel, odds, loops);
  std::vector<Region> regions = find_regions(tree, frequencies);
  const int64_t total = regions.back().length;
  const auto shorter_half = [&](const Region& region) {
    return std::min(region.length, total - region.length);
  };
  std::ranges::stable_sort(regions, std::greater(), shorter_half);
  for (const Region& region : regions) {
    if (shorter_half(region) < std::max(shortest_half, total / 5)) break;
    const double work = region.work / frequency_of(*region.entry, frequencies);
    if (!region.entry->getSinglePredecessor() || work < work_per_call_cost * saving_cost) continue;
    // In the order of the text, which the layout of the code starts from.
    std::vector<llvm::BasicBlock*> in_order{region.entry};
    for (llvm::BasicBlock& block : kernel) {
      if (tree.properlyDominates(region.entry, &block)) in_order.push_back(&block);
    }
    llvm::CodeExtractor extractor(in_order);
    llvm::SetVector<llvm::Value*> inputs, outputs;
    extractor.findInputsOutputs(inputs, outputs, {});
    const auto call_cost = static_cast<double>(saving_cost + inputs.size() + outputs.size());
    if (extractor.isEligible() && work >= work_per_call_cost * call_cost)
      return extractor.extractCodeRegion(llvm::CodeExtractorAnalysisCache(kernel));
  }
  return nullptr;
}

void drop_unused_helpers(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.hasInternalLinkage() && function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace

std::optional<std::string> split_off_half(llvm::Function& kernel) {
  if (kernel.hasOptNone() || kernel.getInstructionCount() < 2 * shortest_half) return std::nullopt;
  llvm::Function* half = outline_half(kernel);
  if (!half) return std::nullopt;
  half->setLinkage(llvm::GlobalValue::ExternalLinkage);
  half->setDSOLocal(false);
  llvm::ValueToValueMapTy copies;
  const std::unique_ptr<llvm::Module> other = llvm::CloneModule(
      *kernel.getParent(), copies, [&](const llvm::GlobalValue* function) { return function != &kernel; });
  half->deleteBody();
  drop_unused_helpers(*kernel.getParent());
  drop_unused_helpers(*other);
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*other, stream);
  return bitcode;
}

}  // namespace qc::cpu
