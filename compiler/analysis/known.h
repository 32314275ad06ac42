#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/ir/ir.h"

namespace qc::analysis {

// The values of a kernel that follow from the parameters of one launch, computed when asked for.
class KnownValues {
 public:
  using Loader = std::function<Number(int buffer, std::span<const Number> indices)>;

  // Without a loader, nothing that is loaded is known.
  KnownValues(const ir::Kernel& kernel, std::span<const Number> params, Loader loader = {})
      : consulted(params.size()), kernel_(kernel), params_(params), loader_(std::move(loader)) {}

  std::optional<Number> operator()(ir::Value value);
  void set(ir::Value value, const Number& number) { values_[value.id] = number; }
  int64_t size(const ir::Size& size);

  std::vector<bool> consulted;  // The parameters that some answer depended on.

 private:
  std::optional<Number> compute(const ir::Inst& inst, ir::Value value);

  const ir::Kernel& kernel_;
  std::span<const Number> params_;
  Loader loader_;
  std::unordered_map<int, std::optional<Number>> values_;
};

}  // namespace qc::analysis
