#include "runtime/launch/timing.h"

#include "runtime/core/profile.h"

namespace qc {
namespace {

class TimedExecutable : public Executable {
 public:
  TimedExecutable(Device& device, const ir::Kernel& kernel)
      : device_(device), interface_(static_cast<const ir::Interface&>(kernel)) {
    const Profile::Span span(Profile::Activity::Compile, interface_.location, interface_.name);
    executable_ = device.compile(kernel);
  }

  void launch(const LaunchArguments& arguments) override {
    size_t bytes = 0;
    for (size_t i = 0; i < interface_.buffers.size(); ++i) {
      const ir::Buffer& buffer = interface_.buffers[i];
      if (arguments.buffers[i]) bytes += arguments.buffers[i]->bytes() * (buffer.read + buffer.written);
    }
    const Profile::Span span(Profile::Activity::Kernel, interface_.location, interface_.name, bytes);
    executable_->run(arguments);
    device_.synchronize();
  }

  std::string summary() const override { return executable_->summary(); }
  std::string code() const override { return executable_->code(); }

 private:
  Device& device_;
  ir::Interface interface_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace

std::unique_ptr<Executable> compile_timed(Device& device, const ir::Kernel& kernel) {
  return Profile::current() ? std::make_unique<TimedExecutable>(device, kernel) : device.compile(kernel);
}

}  // namespace qc
