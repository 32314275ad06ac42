#include "runtime/devices/cpu/executable.h"

#include <mutex>

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/ir/neutral.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"
#include "runtime/devices/cpu/chunks.h"
#include "runtime/devices/sites.h"

namespace qc::cpu {
namespace {

using schedule::cpu::ThreadPlan;
using schedule::cpu::Tile;

constinit std::atomic<bool> never_interrupted = false;

// Receives what the threads of one launch report. Nothing may be thrown through the kernel's code.
class Reports : public codegen::llvm::Hooks {
 public:
  Reports(const ir::Kernel& kernel, std::span<const Number> params, bool is_interruptible)
      : Hooks{receive, is_interruptible ? &interrupt_requested : &never_interrupted},
        kernel_(kernel),
        params_(params) {}

  void* first_failure() { return &least_rank_; }

  void rethrow() const {
    if (is_out_of_memory_) throw std::bad_alloc();
    if (error_) throw Error(*error_);
  }

 private:
  static constexpr int64_t before_all = -1;  // As the rank of a failure, it stops every position.

  static void receive(Hooks* hooks, int site, bool is_fault, const int64_t* values, int count) {
    auto& reports = *static_cast<Reports*>(hooks);
    try {
      reports.record(site, is_fault, {values, static_cast<size_t>(count)});
    } catch (const std::bad_alloc&) {
      reports.is_out_of_memory_ = true;
      reports.least_rank_ = before_all;
    }
  }

  void record(int site, bool is_fault, std::span<const int64_t> values) {
    if (is_fault && values[0] >= least_rank_.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(mutex_);
    if (is_fault && values[0] < least_rank_) {
      least_rank_ = values[0];
      error_ = fault_error(kernel_.sites[site], values.subspan(1), params_);
    }
    try {
      if (!is_fault && !error_) write_output(site_text(kernel_.sites[site], values, params_) + "\n");
    } catch (const Error& error) {
      error_ = error;
      least_rank_ = before_all;
    }
  }

  const ir::Kernel& kernel_;
  std::span<const Number> params_;
  std::mutex mutex_;
  std::atomic<int64_t> least_rank_ = schedule::cpu::no_failure;
  std::atomic<bool> is_out_of_memory_ = false;
  std::optional<Error> error_;
};

Number combine(ir::Op op, const Number& a, const Number& b) {
  return ir::evaluate(op, a.type, std::array{a, b});
}

// What each lane of each chunk adds to the outputs of one launch.
class Partials {
 public:
  Partials(const ThreadPlan& plan, int64_t chunks)
      : outputs_(plan.kernel.outputs),
        lanes_(plan.tile.lanes),
        chunks_(chunks),
        words_(chunks * outputs_.size() * lanes_) {}

  std::byte* at(int64_t chunk, size_t output) {
    return reinterpret_cast<std::byte*>(&words_[(chunk * outputs_.size() + output) * lanes_]);
  }

  Number total(size_t index) {
    const ir::Output& output = outputs_[index];
    const Type type = schedule::cpu::accumulator_type(output);
    Number sum = ir::identity(output.combine, type);
    for (int64_t chunk = 0; chunk < chunks_; ++chunk) {
      for (int lane = 0; lane < lanes_; ++lane)
        sum = combine(output.combine, sum, Number::load(type, at(chunk, index) + lane * byte_size(type)));
    }
    return sum;
  }

 private:
  std::span<const ir::Output> outputs_;
  int lanes_;
  int64_t chunks_;
  std::vector<int64_t> words_;
};

class CpuExecutable : public RowExecutable {
 public:
  CpuExecutable(ThreadPlan plan, std::function<std::string()> text, std::shared_ptr<void> entry,
                Workers& workers)
      : plan_(std::move(plan)), text_(std::move(text)), entry_(std::move(entry)), workers_(workers) {}

  std::string summary() const override { return plan_.summary; }
  std::string code() const override { return text_(); }

  int64_t granule() const override {
    constexpr int64_t work_of_a_row = 100;
    const Tile& tile = plan_.tile;
    if (!plan_.spills.empty()) return 0;
    if (plan_.kernel.grid.size() == 1) return plan_.work < work_of_a_row ? 1 : tile.lanes * tile.columns;
    return plan_.kernel.grid.size() == 2 ? tile.rows : 1;
  }

  void run_rows(std::span<const Number> params, std::span<void* const> buffers, ir::Interval rows,
                int64_t all_rows, std::span<Number> totals) const override {
    const ir::Kernel& kernel = plan_.kernel;
    Tables tables{.buffers = {buffers.begin(), buffers.end()}};
    tables.params.reserve(kernel.params.size());
    for (const Number& param : params) tables.params.push_back(param.integer);
    // More than 1 where channels were folded into the only other dimension.
    const int64_t scale = kernel.grid.front().evaluate(params) / all_rows;
    tables.params.insert(tables.params.end(), {rows.low * scale, (rows.high + 1) * scale - 1});
    for (const ir::Size& extent : std::span(kernel.grid).subspan(1))
      tables.params.insert(tables.params.end(), {0, extent.evaluate(params) - 1});
    tables.buffers.resize(kernel.buffers.size() - totals.size());
    Partials partials(plan_, 1);
    for (size_t i = 0; i < totals.size(); ++i) tables.buffers.push_back(partials.at(0, i));
    Reports reports(kernel, params, false);
    if (plan_.first_failure >= 0) tables.buffers[plan_.first_failure] = reports.first_failure();
    entry()(tables.params.data(), tables.buffers.data(), &reports);
    for (size_t i = 0; i < totals.size(); ++i) totals[i] = partials.total(i);
  }

  void launch(const LaunchArguments& arguments) override {
    const ir::Kernel& kernel = plan_.kernel;
    const Chunks chunks(plan_, arguments.params);
    const size_t outputs = kernel.outputs.size();
    Partials partials(plan_, chunks.count());
    std::vector<Tables> tables(chunks.count() == 1 ? 1 : std::min<int64_t>(chunks.count(), workers_.count()));
    for (Tables& own : tables) fill(own, arguments, &own != tables.data());

    Reports reports(kernel, arguments.params, arguments.is_interruptible);
    const auto run_chunk = [&](int64_t chunk, int worker) {
      Tables& own = tables[worker];
      if (plan_.first_failure >= 0) own.buffers[plan_.first_failure] = reports.first_failure();
      chunks.box(chunk, own.params.data() + arguments.params.size());
      for (size_t i = 0; i < outputs; ++i)
        own.buffers[own.buffers.size() - outputs + i] = partials.at(chunk, i);
      entry()(own.params.data(), own.buffers.data(), &reports);
    };
    if (chunks.count() == 1) {
      run_chunk(0, 0);
    } else {
      workers_.run(chunks.count(), std::cref(run_chunk));
    }
    if (arguments.is_interruptible) poll_interrupt();
    reports.rethrow();
    for (const Tables& own : std::span(tables).subspan(1)) merge_histograms(own, arguments);
    for (size_t i = 0; i < outputs; ++i)
      arguments.outputs[i] =
          ir::evaluate(ir::Op::Convert, kernel.outputs[i].type, std::array{partials.total(i)});
  }

 private:
  // What one worker passes to the kernel.
  struct Tables {
    std::vector<int64_t> params;
    std::vector<void*> buffers;
    std::vector<std::unique_ptr<Array>> histograms;
    std::shared_ptr<std::byte> spilled;
  };

  codegen::llvm::Entry* entry() const { return reinterpret_cast<codegen::llvm::Entry*>(entry_.get()); }

  void fill(Tables& tables, const LaunchArguments& arguments, bool has_own_histograms) const {
    const ir::Kernel& kernel = plan_.kernel;
    tables.params.resize(kernel.params.size());
    tables.buffers.resize(kernel.buffers.size());
    for (size_t i = 0; i < arguments.params.size(); ++i) tables.params[i] = arguments.params[i].integer;
    for (size_t i = 0; i < arguments.buffers.size(); ++i) {
      Array* array = arguments.buffers[i];
      if (!array || !(kernel.buffers[i].read || kernel.buffers[i].written)) continue;
      tables.buffers[i] = kernel.buffers[i].written ? array->write() : const_cast<std::byte*>(array->read());
    }
    if (!plan_.spills.empty()) tables.spilled = allocate_host(plan_.spilled_bytes);
    for (const auto& [buffer, offset] : plan_.spills) tables.buffers[buffer] = tables.spilled.get() + offset;
    for (size_t i = 0; has_own_histograms && i < plan_.histograms.size(); ++i) {
      const auto [buffer, op] = plan_.histograms[i];
      const Type type = kernel.buffers[buffer].type;
      Array& copy = *tables.histograms.emplace_back(
          std::make_unique<Array>(type, Shape{kernel.buffers[buffer].constant_count().value_or(0)}));
      std::byte* bytes = copy.write();
      ir::fill_with_neutral({bytes, copy.bytes()}, op, type);
      tables.buffers[buffer] = bytes;
    }
  }

  void merge_histograms(const Tables& tables, const LaunchArguments& arguments) const {
    for (size_t i = 0; i < plan_.histograms.size(); ++i) {
      Array& copy = *tables.histograms[i];
      std::byte* bytes = arguments.buffers[plan_.histograms[i].buffer]->write();
      for (size_t at = 0; at < copy.bytes(); at += byte_size(copy.type())) {
        combine(plan_.histograms[i].combine, Number::load(copy.type(), bytes + at),
                Number::load(copy.type(), copy.read() + at))
            .store(bytes + at);
      }
    }
  }

  ThreadPlan plan_;
  std::function<std::string()> text_;
  std::shared_ptr<void> entry_;
  Workers& workers_;
};

}  // namespace

std::unique_ptr<Executable> make_executable(ThreadPlan plan, std::function<std::string()> text,
                                            std::shared_ptr<void> entry, Workers& workers) {
  return std::make_unique<CpuExecutable>(std::move(plan), std::move(text), std::move(entry), workers);
}

}  // namespace qc::cpu
