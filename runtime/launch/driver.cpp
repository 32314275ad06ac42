#include "runtime/launch/driver.h"

#include "compiler/analysis/known.h"
#include "compiler/ir/rewriter.h"
#include "compiler/lower/specialise.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/flat_indices.h"
#include "runtime/core/profile.h"

namespace qc {
namespace {

// Runs a kernel over a flat grid as one over rows, so that it gets tiles and an interior. A grid that ends
// within a row needs the kernel as it was written, which is compiled only then.
class RowsExecutable : public Executable {
 public:
  RowsExecutable(Device& device, ir::Kernel flat, ir::Value length)
      : device_(device),
        flat_(std::move(flat)),
        length_(length),
        in_rows_(device.compile(transform::with_rows(flat_, length))) {}

  void launch(const LaunchArguments& arguments) override {
    const int64_t count = flat_.grid.front().evaluate(arguments.params);
    const int64_t columns =
        analysis::KnownValues(flat_, arguments.params)(length_).value_or(Number{}).integer;
    if (count % columns != 0) {
      if (!as_written_) as_written_ = device_.compile(flat_);
      return as_written_->run(arguments);
    }
    std::vector<Number> params(arguments.params.begin(), arguments.params.end());
    params.insert(params.end(), {Number::of_integer(count / columns), Number::of_integer(columns)});
    in_rows_->run({params, arguments.buffers, arguments.outputs, {}, arguments.warn});
  }

  std::string summary() const override {
    return as_written_ ? as_written_->summary() : in_rows_->summary() + ", the flat grid cut into rows";
  }
  std::string code() const override { return (as_written_ ? as_written_ : in_rows_)->code(); }

 private:
  Device& device_;
  ir::Kernel flat_;
  ir::Value length_;
  std::unique_ptr<Executable> in_rows_;
  std::unique_ptr<Executable> as_written_;
};

std::unique_ptr<Executable> compile_untimed(Device& device, const ir::Kernel& kernel) {
  if (device.kind() == Device::Kind::Reference || transform::row_lengths(kernel).empty())
    return device.compile(kernel);
  ir::Kernel flat = ir::clone(kernel);
  for (const ir::Value length : transform::row_lengths(flat)) {
    if (flat.range(length).low > threshold::small_number())
      return std::make_unique<RowsExecutable>(device, std::move(flat), length);
  }
  return device.compile(kernel);
}

class TimedExecutable : public Executable {
 public:
  TimedExecutable(Device& device, const ir::Kernel& kernel)
      : device_(device), interface_(static_cast<const ir::Interface&>(kernel)) {
    const Profile::Span span(Profile::Activity::Compile, interface_.location, interface_.name);
    executable_ = compile_untimed(device, kernel);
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

ir::Kernel kernel_for(lower::Lowered& lowered, bool is_tailored) {
  (is_tailored ? lower::fit_to_launch : lower::pin_channels)(lowered);
  return lower::specialise(lowered.kernel, lowered.params);
}

std::unique_ptr<Executable> compile(Device& device, const ir::Kernel& kernel) {
  return Profile::current() ? std::make_unique<TimedExecutable>(device, kernel)
                            : compile_untimed(device, kernel);
}

bool may_be_put_off(const Executable& executable) {
  return !Profile::current() && !dynamic_cast<const RowsExecutable*>(&executable);
}

}  // namespace qc
