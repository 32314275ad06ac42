#include "runtime/devices/cpu/code_cache.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/ir/rewriter.h"
#include "compiler/ir/text.h"
#include "runtime/core/build_id.h"
#include "runtime/devices/cpu/cpu.h"

namespace qc::cpu {
namespace {

constexpr std::string_view ramp = R"(kernel ramp grid [$n] {
  param $n: i32 in 1..4096
  global @y: i32[$n] written
  %pos = position 0
  store @y[%pos], %pos 'unchecked
})";

class CodeCacheTest : public testing::Test {
 protected:
  CodeCacheTest() {
    std::string pattern = testing::TempDir() + "qc-XXXXXX";
    folder_ = mkdtemp(pattern.data());
    setenv("QC_CACHE_DIR", folder_.c_str(), 1);
  }
  ~CodeCacheTest() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path folder_;
  const ir::Kernel kernel_ = ir::clone(ir::parse(ramp));
  const Target target_ = find_target("native");
  Options options_;
};

TEST_F(CodeCacheTest, ASecondCompileTakesItsPlanFromTheCacheAndNotFromThePasses) {
  const std::string text = make_cpu_device(options_)->compile(kernel_)->code();
  const CacheEntry entry(true, kernel_, options_.tuning, target_);
  Code code = entry.find().value_or(Code{});
  ASSERT_FALSE(code.objects.empty());
  EXPECT_TRUE(code.plan.kernel.body.insts.empty());
  code.plan.summary = "what no pass would say";
  entry.put(code);

  const std::unique_ptr<Device> device = make_cpu_device(options_);
  const std::unique_ptr<Executable> again = device->compile(kernel_);
  EXPECT_EQ(again->summary(), "what no pass would say");
  EXPECT_EQ(again->code(), text);
}

TEST_F(CodeCacheTest, MissesWhenAnythingThatShapesTheCodeDiffers) {
  EXPECT_FALSE(build_id().empty());
  make_cpu_device(options_)->compile(kernel_);
  const auto finds = [](const ir::Kernel& kernel, const Tuning& tuning, const Target& target) {
    return CacheEntry(true, kernel, tuning, target).find().has_value();
  };
  EXPECT_TRUE(finds(kernel_, {.time_passes = true}, target_));
  EXPECT_FALSE(finds(kernel_, {.disabled_passes = {"jam"}}, target_));
  EXPECT_FALSE(finds(kernel_, {.schedule = "lanes=1"}, target_));
  EXPECT_FALSE(finds(kernel_, {}, find_target("sse4")));
  ir::Kernel longer = ir::clone(kernel_);
  longer.params[0].range.high = 8192;
  EXPECT_FALSE(finds(longer, {}, target_));
}

}  // namespace
}  // namespace qc::cpu
