#include "runtime/devices/cpu/executable.h"

#include <algorithm>
#include <mutex>

#include "compiler/codegen/llvm/llvm.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"
#include "runtime/devices/cpu/chunks.h"
#include "runtime/devices/cpu/histogram_copies.h"
#include "runtime/devices/sites.h"

namespace qc::cpu {
namespace {

using schedule::cpu::Scatter;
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

  // Runs `action`, which may find no memory, on a thread that must not throw.
  template <class Action>
  bool guarded(const Action& action) {
    try {
      action();
      return true;
    } catch (const std::bad_alloc&) {
      is_out_of_memory_ = true;
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      if (least_rank_ != before_all) error_ = error;
    }
    least_rank_ = before_all;
    return false;
  }

  std::vector<std::unique_ptr<HistogramCopies>> histograms;

  void rethrow() const {
    if (is_out_of_memory_) throw std::bad_alloc();
    if (error_) throw Error(*error_);
  }

 private:
  static constexpr int64_t before_all = -1;  // As the rank of a failure, it stops every position.

  static void receive(Hooks* hooks, int site, bool is_fault, const int64_t* values, int count) {
    auto& reports = *static_cast<Reports*>(hooks);
    reports.guarded([&] {
      for (const auto& copies : reports.histograms) {
        if (copies->miss_site() == site)
          return copies->update(static_cast<int>(values[0]), values[1], values[2]);
      }
      reports.record(site, is_fault, {values, static_cast<size_t>(count)});
    });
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
    if (plan_.is_turned || !plan_.spills.empty()) return 0;
    if (plan_.kernel.grid.size() == 1) return plan_.work < work_of_a_row ? 1 : tile.lanes * tile.columns;
    return plan_.kernel.grid.size() == 2 ? tile.rows : 1;
  }

  void run_rows(std::span<const Number> params, std::span<void* const> buffers, ir::Interval rows,
                int64_t all_rows, std::span<Number> totals, Upcoming& upcoming) const override {
    const ir::Kernel& kernel = plan_.kernel;
    Tables tables{.buffers = {buffers.begin(), buffers.end()}};
    tables.params.reserve(kernel.params.size());
    for (const Number& param : params) tables.params.push_back(param.integer);
    // More than 1 where channels were folded into the only other dimension.
    const int64_t scale = kernel.grid.front().evaluate(params) / all_rows;
    tables.params.insert(tables.params.end(), {rows.low * scale, (rows.high + 1) * scale - 1});
    for (const ir::Size& extent : std::span(kernel.grid).subspan(1))
      tables.params.insert(tables.params.end(), {0, extent.evaluate(params) - 1});
    tables.params.resize(kernel.params.size());
    tables.buffers.resize(kernel.buffers.size() - totals.size());
    enter_alone(tables);
    Partials partials(plan_, 1);
    for (size_t i = 0; i < totals.size(); ++i) tables.buffers.push_back(partials.at(0, i));
    Reports reports(kernel, params, false);
    if (plan_.first_failure >= 0) tables.buffers[plan_.first_failure] = reports.first_failure();
    point_at(upcoming, tables);
    entry()(tables.params.data(), tables.buffers.data(), &reports);
    for (size_t i = 0; i < totals.size(); ++i) totals[i] = partials.total(i);
  }

  void launch(const LaunchArguments& arguments) override {
    const ir::Kernel& kernel = plan_.kernel;
    const Chunks chunks(plan_, arguments.params);
    const size_t outputs = kernel.outputs.size();
    Partials partials(plan_, chunks.count());
    const int threads = count_threads(chunks, arguments);
    std::vector<Tables> tables(threads);
    Upcoming nothing;
    for (Tables& own : tables) {
      fill(own, arguments);
      point_at(nothing, own);
    }

    Reports reports(kernel, arguments.params, arguments.is_interruptible);
    if (threads == 1) {
      enter_alone(tables.front());
    } else {
      reports.histograms = share_histograms(arguments, threads);
    }
    const auto run_chunk = [&](int64_t chunk, int worker) {
      Tables& own = tables[worker];
      if (!own.has_entered && !reports.guarded([&] { enter(own, worker, reports); })) return;
      if (plan_.first_failure >= 0) own.buffers[plan_.first_failure] = reports.first_failure();
      chunks.box(chunk, own.params.data() + arguments.params.size());
      for (size_t i = 0; i < outputs; ++i)
        own.buffers[own.buffers.size() - outputs + i] = partials.at(chunk, i);
      entry()(own.params.data(), own.buffers.data(), &reports);
    };
    if (chunks.count() == 1) {
      run_chunk(0, 0);
    } else {
      workers_.run(chunks.count(), std::cref(run_chunk), threads);
    }
    if (arguments.is_interruptible) poll_interrupt();
    reports.rethrow();
    for (const auto& copies : reports.histograms) copies->merge(workers_);
    for (size_t i = 0; i < outputs; ++i)
      arguments.outputs[i] =
          ir::evaluate(ir::Op::Convert, kernel.outputs[i].type, std::array{partials.total(i)});
  }

 private:
  // What one worker passes to the kernel.
  struct Tables {
    std::vector<int64_t> params;
    std::vector<void*> buffers;
    std::shared_ptr<std::byte> spilled;
    bool has_entered = false;
  };

  codegen::llvm::Entry* entry() const { return reinterpret_cast<codegen::llvm::Entry*>(entry_.get()); }

  void point_at(Upcoming& upcoming, Tables& tables) const {
    if (!plan_.fetcher) return;
    tables.buffers[plan_.fetcher.memory] = upcoming.memory;
    tables.buffers[plan_.fetcher.cursor] = &upcoming.cursor;
  }

  void fill(Tables& tables, const LaunchArguments& arguments) const {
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
  }

  // Each must do more work than its copies of the histograms cost.
  int count_threads(const Chunks& chunks, const LaunchArguments& arguments) const {
    if (chunks.count() == 1) return 1;
    double cost = 1;
    for (const schedule::cpu::Histogram& histogram : plan_.scatter.histograms) {
      if (histogram.pages < 0)
        cost += static_cast<double>(arguments.buffers[histogram.buffer]->bytes()) /
                static_cast<double>(threshold::copied_bytes_for_an_instruction());
    }
    const int64_t most = std::min<int64_t>(chunks.count(), workers_.count());
    const int threads = static_cast<int>(std::clamp(chunks.work() / cost, 1.0, static_cast<double>(most)));
    return threads < plan_.scatter.threads_to_repay_atomics ? 1 : threads;
  }

  std::vector<std::unique_ptr<HistogramCopies>> share_histograms(const LaunchArguments& arguments,
                                                                 int threads) const {
    double positions = 1;
    for (const ir::Size& extent : plan_.kernel.grid)
      positions *= static_cast<double>(extent.evaluate(arguments.params));
    std::vector<std::unique_ptr<HistogramCopies>> all;
    for (const schedule::cpu::Histogram& histogram : plan_.scatter.histograms) {
      if (plan_.kernel.buffers[histogram.buffer].written)
        all.push_back(std::make_unique<HistogramCopies>(histogram, *arguments.buffers[histogram.buffer],
                                                        threads, positions));
    }
    return all;
  }

  void enter(Tables& tables, int thread, const Reports& reports) const {
    if (plan_.scatter.thread >= 0) tables.params[plan_.scatter.thread] = thread;
    for (const auto& copies : reports.histograms) copies->enter(thread, tables.params, tables.buffers);
    tables.has_entered = true;
  }

  void enter_alone(Tables& tables) const {
    if (plan_.scatter.thread >= 0) tables.params[plan_.scatter.thread] = Scatter::alone;
    for (const schedule::cpu::Histogram& histogram : plan_.scatter.histograms)
      HistogramCopies::enter_alone(histogram, tables.params, tables.buffers);
    tables.has_entered = true;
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
