#include "runtime/devices/reference/reference.h"

#include "compiler/ir/text.h"
#include "runtime/devices/reference/machine.h"
#include "runtime/devices/reference/stages.h"

namespace qc {
namespace {

using reference::Checks;

class ReferenceExecutable : public Executable {
 public:
  ReferenceExecutable(const ir::Kernel& kernel, Checks checks)
      : bytecode_(reference::translate(kernel, checks != Checks::None)),
        text_(ir::print(kernel)),
        checks_(checks) {}

  void launch(const LaunchArguments& arguments) override { reference::run(bytecode_, arguments, checks_); }
  std::string summary() const override {
    return checks_ != Checks::None ? "run in order and checked" : "run in order, as written";
  }
  std::string code() const override { return text_; }

 private:
  reference::Bytecode bytecode_;
  std::string text_;
  Checks checks_;
};

class ReferenceDevice : public Device {
 public:
  explicit ReferenceDevice(const Options& options)
      : checks_(options.check_nan ? Checks::MemoryAndNan
                : options.check   ? Checks::Memory
                                  : Checks::None),
        tuning_(options.tuning) {}

  Kind kind() const override { return Kind::Reference; }
  std::string name() const override { return "reference"; }
  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override {
    const transform::Passes passes(tuning_);
    if (const int stages = passes.scheduled("passes").value_or(0))
      return std::make_unique<ReferenceExecutable>(reference::run_stages(passes, kernel, stages), checks_);
    if (tuning_.verify_ir) ir::verify_with_text(kernel);
    return std::make_unique<ReferenceExecutable>(kernel, checks_);
  }

 private:
  Checks checks_;
  Tuning tuning_;
};

}  // namespace

std::unique_ptr<Device> make_reference_device(const Options& options) {
  return std::make_unique<ReferenceDevice>(options);
}

}  // namespace qc
