#include "runtime/launch/driver.h"

#include "compiler/analysis/known.h"
#include "compiler/ir/rewriter.h"
#include "compiler/lower/specialise.h"
#include "compiler/support/thresholds.h"
#include "compiler/transform/flat_indices.h"
#include "runtime/core/profile.h"

namespace qc {
namespace {

// Runs a kernel over a flat grid as one over rows, so that it gets tiles and an interior.
class RowsExecutable : public Executable {
 public:
  RowsExecutable(Device& device, const ir::Kernel& flat, ir::Value length)
      : extent_(flat.grid.front()), executable_(device.compile(transform::with_rows(flat, length))) {
    ir::Builder b(flat);
    ir::Rewriter copier(flat, b);
    b.kernel().body.yields = {ir::emit_early(copier, length)};
    length_ = b.finish();
  }

  void launch(const LaunchArguments& arguments) override {
    analysis::KnownValues known(length_, arguments.params);
    const int64_t count = extent_.evaluate(arguments.params);
    const int64_t columns = std::min(count, known(length_.body.yields.front()).value_or(Number{}).integer);
    std::vector<Number> params(arguments.params.begin(), arguments.params.end());
    params.insert(params.end(),
                  {Number::of_integer((count + columns - 1) / columns), Number::of_integer(columns)});
    executable_->run({params, arguments.buffers, arguments.outputs, {}, arguments.warn});
  }

  std::string summary() const override { return executable_->summary() + ", the flat grid cut into rows"; }
  std::string code() const override { return executable_->code(); }

 private:
  ir::Size extent_;
  std::unique_ptr<Executable> executable_;
  ir::Kernel length_;  // Yields that of a row.
};

std::unique_ptr<Executable> compile_untimed(Device& device, const ir::Kernel& kernel) {
  for (const ir::Value length :
       device.kind() == Device::Kind::Reference ? ir::Values{} : transform::row_lengths(kernel)) {
    if (kernel.range(length).low > threshold::small_number())
      return std::make_unique<RowsExecutable>(device, kernel, length);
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
  if (is_tailored) lower::fit_to_launch(lowered);
  return lower::specialise(lowered.kernel, lowered.params);
}

std::unique_ptr<Executable> compile(Device& device, const ir::Kernel& kernel) {
  return Profile::current() ? std::make_unique<TimedExecutable>(device, kernel)
                            : compile_untimed(device, kernel);
}

}  // namespace qc
