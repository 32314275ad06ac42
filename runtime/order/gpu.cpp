// Lines that fit a group's shared memory are sorted there, in one launch. Longer ones take a pass for each
// byte of their keys: a sort from the lowest byte up, and a quantile from the highest down, which only
// counts. For those a line is cut into spans of whole tiles, and a group has one span. No group waits for
// another, since OpenCL does not promise that the other runs.
#include "runtime/order/gpu.h"

#include <algorithm>
#include <bit>

#include "compiler/codegen/c/prelude.h"
#include "compiler/support/embedded.h"
#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/profile.h"
#include "runtime/devices/gpu/variant.h"

namespace qc {
std::span<const EmbeddedFile> order_kernels();
}

namespace qc::order {
namespace {

using gpu::Handle;

constexpr int digits = 256;  // And as many threads in a group that works on them.
constexpr int usual_items = 16;
constexpr int tallies_of_a_line = 2 * digits + 1;
constexpr int64_t least_shared_bytes = 24 << 10;

std::string_view text_of(const std::string& name) {
  return std::ranges::find(order_kernels(), name + ".cl", &EmbeddedFile::name)->text;
}

std::string_view c_type(Type type) {
  constexpr std::array names{"uchar", "signed char", "uchar", "short", "ushort", "int",
                             "uint",  "long",        "ulong", "float", "double"};
  return names[static_cast<int>(type)];
}

std::string_view unsigned_type(int bytes) {
  return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

// See kernels/common.cl.
std::string definitions_for(const Job& job) {
  const int bytes = byte_size(job.type);
  const bool wants_quantile = job.wanted == Wanted::Quantile;
  const std::pair<std::string_view, std::string_view> types[] = {
      {"Bits", unsigned_type(bytes)},
      {"Key", unsigned_type(std::max(bytes, 4))},
      {"Element", c_type(job.type)},
      {"Result", wants_quantile ? c_type(job.result_type) : unsigned_type(byte_size(job.result_type))},
      {"Fraction", wants_quantile ? "double" : "ulong"},  // Else unused, and the device may lack doubles.
  };
  std::string text;
  for (const auto& [name, type] : types) text += fmt::format("#define {} {}\n", name, type);
  return text + fmt::format(
                    "#define SIGN ((Key){:d} << {})\n#define IS_FLOAT {:d}\n#define IS_STRIDED {:d}\n"
                    "#define WANTS_ORDER {:d}\n#define WANTS_QUANTILE {:d}\n",
                    !is_unsigned(job.type), 8 * bytes - 1, is_float(job.type), job.after > 1,
                    job.wanted == Wanted::Order, wants_quantile);
}

class Run {
 public:
  Run(const Job& job, Array& source, Array& result, gpu::GpuDevice& device, GpuKernels& kernels)
      : job_(job),
        device_(device),
        kernels_(kernels),
        key_bytes_(std::max(byte_size(job.type), 4)),
        shared_bytes_(device.info().limits.shared_bytes),
        source_(device.pool().place(source, false).handle()),
        result_(device.pool().place(result, true).handle()) {}

  void start() {
    const int item_bytes =
        job_.wanted == Wanted::Order && byte_size(job_.type) >= 4 ? 2 * key_bytes_ : key_bytes_;
    int threads = digits;
    while (threads * (usual_items + 1) * item_bytes > shared_bytes_) threads /= 2;
    if (job_.length <= std::min<int64_t>(threads * usual_items, threshold::gpu_bitonic_length()))
      return sort_in_groups(threads, item_bytes);
    job_.wanted == Wanted::Quantile ? select_by_digits() : sort_by_digits();
  }

 private:
  struct Kernel {
    gpu::Function& function;
    int threads;

    // Each argument has the type of its parameter.
    template <class... Arguments>
    void launch(int64_t groups, const Arguments&... arguments) const {
      function.launch(groups, threads, std::array{gpu::RawArgument{&arguments, sizeof arguments}...});
    }
  };

  struct Spans {
    uint32_t count;
    uint32_t length;
  };

  using Constants = std::vector<std::pair<std::string_view, int64_t>>;

  Kernel kernel(const std::string& name, Constants constants = {}, int items = usual_items,
                int threads = digits) {
    constants.insert(constants.end(), {{"ITEMS", items}, {"THREADS", threads}});
    std::string text = definitions_for(job_);
    for (const auto& [constant, value] : constants) text += fmt::format("#define {} {}\n", constant, value);
    return {kernels_.find(device_, name, text), threads};
  }

  Handle scratch(int64_t bytes) { return scratch_.emplace_back(device_.pool().allocate(bytes))->handle(); }

  Spans spans_of(int64_t tile) const {
    const int64_t wanted = divide_up(threshold::gpu_spans(), job_.lines());
    const int64_t length = divide_up(divide_up(job_.length, tile), wanted) * tile;
    return {static_cast<uint32_t>(divide_up(job_.length, length)), static_cast<uint32_t>(length)};
  }

  void sort_in_groups(int threads, int item_bytes) {
    const int line_bits = std::bit_width(length_ - 1);
    const auto tile = static_cast<uint32_t>(threads * usual_items);
    const Constants constants{
        {"LINE_BITS", line_bits}, {"TILE_BITS", std::countr_zero(tile)}, {"ITEM_BYTES", item_bytes}};
    kernel("sort_in_group", constants, usual_items, threads)
        .launch(divide_up(lines_, tile >> line_bits), source_, result_, lines_, length_, after_, rank_,
                job_.fraction);
  }

  void select_by_digits() {
    const Kernel count = kernel("count_candidates", {{"TALLIES", tallies_of_a_line}});
    const Kernel choose = kernel("choose_digits", {{"TALLIES", tallies_of_a_line}});
    const Spans spans = spans_of(digits * usual_items);
    const Handle prefixes = scratch(job_.lines() * 2 * key_bytes_);
    const Handle ranks = scratch(job_.lines() * 2 * 4);
    const Handle tallies = scratch(job_.lines() * tallies_of_a_line * 4);
    for (uint32_t shift = key_bits_;;) {
      choose.launch(lines_, prefixes, ranks, tallies, result_, rank_, job_.fraction, shift);
      if (shift == 0) return;
      shift -= 8;
      count.launch(job_.lines() * spans.count, source_, prefixes, tallies, lines_, length_, after_,
                   spans.length, shift);
    }
  }

  void sort_by_digits() {
    constexpr int chunk = digits * usual_items;
    constexpr int64_t bookkeeping_bytes = 11 << 10;
    const bool wants_order = job_.wanted == Wanted::Order;
    const int64_t tile_bytes =
        std::min<int64_t>(threshold::gpu_radix_tile_bytes(), shared_bytes_ - bookkeeping_bytes);
    const auto items = static_cast<int>(tile_bytes / digits / (key_bytes_ + 4 * wants_order));
    const Kernel count = kernel("count_digits", {}, items);
    const Kernel add = kernel("add_counts");
    const Kernel move = kernel("move_by_digit", {{"CHUNK", chunk}}, items);
    const Spans spans = spans_of(digits * items);
    const auto chunks = static_cast<uint32_t>(divide_up(digits * spans.count, chunk));
    const Handle table = scratch(job_.lines() * digits * spans.count * 4);
    const Handle totals = scratch(job_.lines() * chunks * 4);

    // Passes write to two arrays in turn, and the last to the first of them.
    const auto spare = [&](int bytes) { return key_bits_ > 8 ? scratch(job_.count() * bytes) : table; };
    const std::array keys{wants_order ? spare(byte_size(job_.type)) : result_, spare(byte_size(job_.type))};
    const std::array indices{wants_order ? result_ : table, wants_order ? spare(4) : table};
    const int64_t groups = job_.lines() * spans.count;
    for (uint32_t shift = 0; shift < key_bits_; shift += 8) {
      const uint32_t to = (key_bits_ - shift - 8) / 8 % 2;
      const Handle from = shift == 0 ? source_ : keys[1 - to];
      count.launch(groups, from, table, lines_, length_, after_, spans.count, spans.length, shift);
      add.launch(job_.lines() * chunks, table, totals, spans.count, chunks);
      move.launch(groups, from, keys[to], indices[1 - to], indices[to], table, totals, lines_, length_,
                  after_, spans.count, spans.length, chunks, shift);
    }
  }

  const Job& job_;
  gpu::GpuDevice& device_;
  GpuKernels& kernels_;
  int key_bytes_;
  int64_t shared_bytes_;
  std::vector<std::unique_ptr<gpu::Block>> scratch_;

  // As the kernels take them.
  Handle source_;
  Handle result_;
  uint32_t lines_ = job_.lines();
  uint32_t length_ = job_.length;
  uint32_t after_ = job_.after;
  uint32_t rank_ = job_.rank;
  uint32_t key_bits_ = 8 * byte_size(job_.type);
};

}  // namespace

bool suits_gpu(const Job& job, const gpu::GpuDevice& device) {
  const gpu::Driver::Info& info = device.info();
  const int64_t bytes = job.count() * byte_size(job.type);
  const int64_t result_bytes = job.count() * byte_size(job.result_type);
  const int64_t needed = job.wanted == Wanted::Quantile ? bytes + job.lines() * byte_size(job.result_type)
                         : job.wanted == Wanted::Sorted ? 3 * bytes
                                                        : 3 * bytes + 2 * result_bytes;
  // Offsets are 32-bit, with room for the tiles that hang over the end. The tables take the last quarter.
  return job.count() < (int64_t{1} << 31) - (int64_t{1} << 21) && info.limits.threads >= digits &&
         info.limits.shared_bytes >= least_shared_bytes &&
         (info.limits.has_double || job.wanted != Wanted::Quantile) &&
         static_cast<size_t>(std::max(bytes, result_bytes)) <= info.largest_allocation &&
         static_cast<size_t>(needed) <= info.memory_bytes / 4 * 3;
}

gpu::Function& GpuKernels::find(gpu::GpuDevice& device, const std::string& name,
                                const std::string& definitions) {
  std::unique_ptr<gpu::Function>& function = functions_[name + definitions];
  if (function) return *function;
  const Profile::Span span(Profile::Activity::Compile, {});
  const std::string code =
      fmt::format("{}{}{}{}", definitions, text_of("common"), text_of("warps"), text_of(name));
  function = gpu::load_or_build(device, {codegen::prelude_for(code, device.info().dialect()) + code, {name}});
  return *function;
}

void run_on_gpu(const Job& job, Array& source, Array& result, gpu::GpuDevice& device, GpuKernels& kernels) {
  source.settle();
  device.pool().begin_use();
  Run(job, source, result, device, kernels).start();
}

}  // namespace qc::order
