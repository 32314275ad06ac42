#include "runtime/devices/reference/reference.h"

#include "runtime/devices/reference/machine.h"

namespace qc {
namespace {

class ReferenceExecutable : public Executable {
 public:
  ReferenceExecutable(const ir::Kernel& kernel, bool check)
      : bytecode_(reference::translate(kernel)), text_(ir::print(kernel)), check_(check) {}

  void run(const LaunchArguments& arguments) override { reference::run(bytecode_, arguments, check_); }
  std::string summary() const override {
    return check_ ? "run in order and checked" : "run in order, as written";
  }
  std::string code() const override { return text_; }

 private:
  reference::Bytecode bytecode_;
  std::string text_;
  bool check_;
};

class ReferenceDevice : public Device {
 public:
  explicit ReferenceDevice(const Options& options) : check_(options.check) {}

  Kind kind() const override { return Kind::Reference; }
  std::string name() const override { return "reference"; }
  std::unique_ptr<Executable> compile(const ir::Kernel& kernel) override {
    return std::make_unique<ReferenceExecutable>(kernel, check_);
  }

 private:
  bool check_;
};

}  // namespace

std::unique_ptr<Device> make_reference_device(const Options& options) {
  return std::make_unique<ReferenceDevice>(options);
}

}  // namespace qc
