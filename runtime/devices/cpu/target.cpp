#include "runtime/devices/cpu/target.h"

#include "compiler/support/error.h"

namespace qc::cpu {
namespace {

struct Family {
  std::string_view name;
  std::string_view feature;
  std::string_view baseline;  // LLVM's name for the plainest processor of the family.
  schedule::cpu::Target vectors;
  codegen::llvm::VectorLibrary library;
  std::string_view tuning;
};

// Separate stores beat a scatter instruction on many processors.
constexpr std::string_view no_scatter = "+prefer-no-scatter";

constexpr Family families[] = {
    {"avx512", "avx512vl", "x86-64-v4", {64, 32}, "bde", no_scatter},
    {"avx2", "avx2", "x86-64-v3", {32, 16}, "bd", no_scatter},
    {"sse4", "sse4.2", "x86-64-v2", {16, 15}, "b"},  // With no multiply-add, the product takes a register.
    {"neon", "neon", "generic", {16, 32}},
};

}  // namespace

Target find_target(const std::string& name) {
  const Processor host = loader().host();
  for (const Family& family : families) {
    const bool is_present =
        (host.features + ",").find(fmt::format("+{},", family.feature)) != std::string::npos;
    if (name == family.name)
      return {{std::string(family.baseline), std::string(family.tuning)},
              family.vectors,
              family.library,
              is_present};
    if (name == "native" && is_present)
      return {
          {host.name, fmt::format("{},{}", host.features, family.tuning)}, family.vectors, family.library};
  }
  if (name != "native") fail("unknown CPU target `{}`: choose native, avx512, avx2 or sse4", name);
  return {host, {}};
}

}  // namespace qc::cpu
