#include "runtime/launch/strips.h"

#include <algorithm>
#include <set>

#include "compiler/analysis/reach.h"
#include "compiler/support/error.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/console.h"
#include "runtime/core/host_memory.h"

namespace qc {
namespace {

std::optional<int> buffer_of(const RowLaunch& launch, const ArrayPtr& array) {
  const auto found = std::ranges::find(launch.buffers, array);
  return found == launch.buffers.end() ? std::nullopt : std::optional<int>(found - launch.buffers.begin());
}

// As at the launch; the array may have been reshaped since.
int64_t extent(const RowLaunch& launch, int buffer, size_t dimension) {
  const std::vector<ir::Size>& extents = launch.kernel.buffers[buffer].extents;
  return dimension < extents.size() ? extents[dimension].evaluate(launch.params) : 1;
}

bool is_position(const ir::Kernel& kernel, ir::Value index, int dimension) {
  const ir::Inst* position = kernel.definition(index, ir::Op::Position);
  return position && position->dimension() == dimension;
}

// Whether the launch stores to every element, so that what the array held before cannot matter.
bool overwrites(const RowLaunch& launch, int buffer) {
  const ir::Kernel& kernel = launch.kernel;
  const auto array_rank = std::ssize(kernel.buffers[buffer].extents);
  const int rank = static_cast<int>(kernel.grid.size());
  std::set<int64_t> channels;
  for (const auto& inst : kernel.body.insts) {
    if (inst->op != ir::Op::Store || inst->buffer() != buffer || array_rank < rank) continue;
    bool follows_grid = array_rank <= rank + 1;
    for (int d = 0; d < rank; ++d) {
      follows_grid = follows_grid && is_position(kernel, inst->operands[d], d) &&
                     kernel.grid[d].evaluate(launch.params) == extent(launch, buffer, d);
    }
    const ir::Value channel = array_rank > rank ? inst->operands[rank] : ir::integer(0);
    if (follows_grid && channel.is_constant() && channel.bits >= 0 &&
        channel.bits < extent(launch, buffer, rank))
      channels.insert(channel.bits);
  }
  return std::ssize(channels) == extent(launch, buffer, rank);
}

// The producer's only result, if row i of its grid makes row i of it from other arrays alone.
std::optional<int> find_product(const RowLaunch& producer) {
  const ir::Kernel& kernel = producer.kernel;
  std::optional<int> product;
  const bool does_more = ir::contains(kernel.body, [&](const ir::Inst& inst) {
    if (!ir::is_access(inst.op) || !producer.buffers[inst.buffer()] || !kernel.buffers[inst.buffer()].written)
      return false;
    product = product.value_or(inst.buffer());
    return product != inst.buffer() || inst.op != ir::Op::Store || !is_position(kernel, inst.operands[0], 0);
  });
  if (does_more || !product) return std::nullopt;
  const Array& array = *producer.buffers[*product];
  const bool is_whole = kernel.grid[0].evaluate(producer.params) == extent(producer, *product, 0) &&
                        (array.is_blank() || overwrites(producer, *product));
  return is_whole ? product : std::nullopt;
}

// The rows of `buffer` that the consumer reads for `rows` of its grid.
ir::Interval rows_read(const RowLaunch& consumer, int buffer, ir::Interval rows) {
  std::vector<ir::Interval> params(consumer.params.size());
  std::ranges::transform(consumer.params, params.begin(),
                         [](const Number& n) { return ir::Interval::of(n); });
  std::vector<ir::Interval> box;
  for (const ir::Size& extent : consumer.kernel.grid)
    box.push_back(box.empty() ? rows : ir::Interval{0, extent.evaluate(consumer.params) - 1});
  const std::vector<ir::Interval> anything(consumer.buffers.size());

  const int64_t last = extent(consumer, buffer, 0) - 1;
  ir::Interval read{last, 0};
  for (const auto& [access, indices] : analysis::find_reach(consumer.kernel, params, anything, box)) {
    if (access->buffer() != buffer) continue;
    if (!(indices[0].low >= -last && indices[0].high <= 2 * last)) return {0, last};
    const int64_t low = indices[0].low;
    const int64_t high = indices[0].high;
    if (access->access.mode == Boundary::Circular && (low < 0 || high > last)) return {0, last};
    // The other modes fold an index back no further than a mirror does.
    read = {std::min({read.low, low, 2 * last - high}), std::max({read.high, high, -low})};
  }
  read.low = std::clamp<int64_t>(read.low, 0, last);
  return {read.low, std::clamp(read.high, read.low, last)};
}

int64_t length(ir::Interval rows) { return rows.high - rows.low + 1; }

// None if neighbouring strips would repeat much of the producer's work.
std::vector<Strip> plan_strips(const RowLaunch& consumer, int buffer, int64_t row_bytes) {
  const int64_t rows = consumer.kernel.grid[0].evaluate(consumer.params);
  const int64_t step = std::max<int64_t>(threshold::strip_bytes() / row_bytes / threshold::strip_rows(), 1) *
                       threshold::strip_rows();
  const int64_t available = extent(consumer, buffer, 0);
  std::vector<Strip> strips;
  int64_t produced = 0;
  for (int64_t first = 0; first < rows; first += step) {
    const ir::Interval consumed{first, std::min(first + step, rows) - 1};
    strips.push_back({consumed, rows_read(consumer, buffer, consumed)});
    produced += length(strips.back().produced);
    if (2 * produced > 3 * available || length(strips.back().produced) > 3 * step) return {};
  }
  return strips;
}

std::vector<void*> addresses(const RowLaunch& launch, int except) {
  std::vector<void*> table(launch.buffers.size());
  for (int i = 0; i < std::ssize(table); ++i) {
    Array* array = launch.buffers[i].get();
    if (array && i != except)
      table[i] = launch.kernel.buffers[i].written ? array->write() : const_cast<std::byte*>(array->read());
  }
  return table;
}

}  // namespace

bool run_by_strips(const RowLaunch& producer, const RowLaunch& consumer) {
  const std::optional<int> product = find_product(producer);
  if (!product || producer.buffers[*product].use_count() != 2) return false;
  const Array& between = *producer.buffers[*product];
  const std::optional<int> source = buffer_of(consumer, producer.buffers[*product]);
  if (!source || extent(consumer, *source, 0) != extent(producer, *product, 0)) return false;
  for (size_t i = 0; i < consumer.buffers.size(); ++i) {
    if (consumer.buffers[i] && consumer.kernel.buffers[i].written && buffer_of(producer, consumer.buffers[i]))
      return false;
  }
  const auto row_bytes = static_cast<int64_t>(between.bytes()) / extent(producer, *product, 0);
  std::vector<int64_t> key{*source, row_bytes};
  for (const Number& param : consumer.params) key.push_back(param.integer);
  if (consumer.plan.key != key) consumer.plan = {std::move(key), plan_strips(consumer, *source, row_bytes)};
  const std::vector<Strip>& strips = consumer.plan.strips;
  if (strips.empty()) return false;

  // The kernels get an address at which the strip's rows fall in the worker's slot. Idle vector lanes read
  // from there on, so the slots lie behind a whole array's worth of memory, which stays untouched.
  cpu::Workers& workers = consumer.executable.workers();
  int64_t slot_rows = 0;
  for (const Strip& strip : strips) slot_rows = std::max(slot_rows, length(strip.produced));
  const int64_t slot_bytes = (slot_rows * row_bytes / 4096 + 2) * 4096;
  std::shared_ptr<std::byte> scratch;
  try {
    scratch = allocate_host(between.bytes() + workers.count() * slot_bytes);
  } catch (const Error&) {
    return false;  // One after the other, they need only the memory that they have.
  }
  const std::vector<void*> producer_buffers = addresses(producer, *product);
  const std::vector<void*> consumer_buffers = addresses(consumer, *source);
  workers.run(std::ssize(strips), [&](int64_t index, int worker) {
    const Strip& strip = strips[index];
    const auto run = [&](const RowLaunch& launch, std::vector<void*> buffers, int buffer, ir::Interval rows) {
      buffers[buffer] =
          scratch.get() + between.bytes() + worker * slot_bytes - strip.produced.low * row_bytes;
      launch.executable.run_rows(launch.params, buffers, rows);
    };
    run(producer, producer_buffers, *product, strip.produced);
    run(consumer, consumer_buffers, *source, strip.consumed);
  });
  poll_interrupt();
  return true;
}

}  // namespace qc
