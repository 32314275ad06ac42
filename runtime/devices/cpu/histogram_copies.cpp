#include "runtime/devices/cpu/histogram_copies.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>

#include "compiler/ir/neutral.h"
#include "compiler/support/thresholds.h"
#include "runtime/core/host_memory.h"

namespace qc::cpu {
namespace {

using ir::Op;
using schedule::cpu::Histogram;

constexpr int64_t cache_line = 64;
constexpr int one_page_bits = 62;

class Locked {
 public:
  explicit Locked(std::atomic_flag& flag) : flag_(flag) {
    constexpr int patience = 200;
    for (int tries = 0; flag.test_and_set(std::memory_order_acquire);) {
      while (flag.test(std::memory_order_relaxed)) {
        if (++tries > patience) std::this_thread::yield();
      }
    }
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { flag_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& flag_;
};

// As fmin and fmax, which no compiler turns into vector code.
template <class Beats>
struct Extreme {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) a = std::isnan(a) ? b : a;
    return Beats{}(b, a) ? b : a;
  }
};

template <class T, class Operator, size_t length>
void combine_run(std::byte* into, const std::byte* from) {
  std::array<T, length> a;
  std::array<T, length> b;
  std::memcpy(&a, into, sizeof a);
  std::memcpy(&b, from, sizeof b);
  for (size_t i = 0; i < length; ++i) a[i] = Operator{}(a[i], b[i]);
  std::memcpy(into, &a, sizeof a);
}

// A cache line at a time, which the compiler vectorises.
template <class T, class Operator>
void combine_all(std::byte* into, const std::byte* from, int64_t count) {
  const size_t bytes = count * sizeof(T);
  size_t at = 0;
  for (; at + cache_line <= bytes; at += cache_line)
    combine_run<T, Operator, cache_line / sizeof(T)>(into + at, from + at);
  for (; at < bytes; at += sizeof(T)) combine_run<T, Operator, 1>(into + at, from + at);
}

// `Wrapping` is T, but unsigned if that is an integer.
template <class T, class Wrapping>
auto* combiner(Op op) {
  if constexpr (std::is_integral_v<T>) {
    if (op == Op::And) return combine_all<Wrapping, std::bit_and<>>;
    if (op == Op::Or) return combine_all<Wrapping, std::bit_or<>>;
    if (op == Op::Xor) return combine_all<Wrapping, std::bit_xor<>>;
  }
  if (op == Op::Min) return combine_all<T, Extreme<std::less<>>>;
  if (op == Op::Max) return combine_all<T, Extreme<std::greater<>>>;
  return op == Op::Mul ? combine_all<Wrapping, std::multiplies<>> : combine_all<Wrapping, std::plus<>>;
}

auto* combiner(Op op, Type type) {
  switch (type) {
    case Type::F32: return combiner<float, float>(op);
    case Type::F64: return combiner<double, double>(op);
    case Type::I32: return combiner<int32_t, uint32_t>(op);
    case Type::U32: return combiner<uint32_t, uint32_t>(op);
    case Type::I64: return combiner<int64_t, uint64_t>(op);
    default: return combiner<uint64_t, uint64_t>(op);
  }
}

void fill(std::byte* elements, int64_t bytes, const Number& item) {
  const int64_t size = byte_size(item.type);
  std::array<std::byte, cache_line> line;
  for (int64_t at = 0; at < cache_line; at += size) item.store(&line[at]);
  for (int64_t at = 0; at < bytes; at += cache_line) std::memcpy(elements + at, &line, sizeof line);
}

int choose_page_bits(const Histogram& histogram, int64_t count, int64_t element_bytes) {
  const int64_t pages = histogram.pages < 0 ? 1 : threshold::scatter_pages();
  const int64_t least = histogram.pages < 0 ? cache_line : threshold::scatter_page_bytes();
  return std::bit_width(static_cast<uint64_t>(std::max(least / element_bytes - 1, (count - 1) / pages)));
}

int64_t affordable_bytes(int64_t array_bytes) {
  const int64_t most = std::max(threshold::taken_page_bytes(), 2 * array_bytes);
  return has_room(2 * most) ? most : has_room(4 * array_bytes) ? 2 * array_bytes : 0;
}

}  // namespace

HistogramCopies::HistogramCopies(const Histogram& histogram, Array& array, int threads, double positions)
    : histogram_(histogram),
      elements_(array.write()),
      count_(array.count() * (is_complex(array.type()) ? 2 : 1)),
      element_bytes_(byte_size(real_type(array.type()))),
      page_bits_(choose_page_bits(histogram, count_, element_bytes_)),
      page_bytes_(element_bytes_ << page_bits_),
      neutral_(ir::neutral(histogram.combine, real_type(array.type()))),
      combine_(combiner(histogram.combine, real_type(array.type()))),
      granted_bytes_(positions * static_cast<double>(threshold::page_bytes_for_a_position())),
      most_bytes_(histogram.pages < 0 ? 0 : affordable_bytes(count_ * element_bytes_)),
      pages_((std::max<int64_t>(count_ - 1, 0) >> page_bits_) + 1),
      threads_(threads) {
  for (int64_t page = 0; page < std::ssize(pages_); ++page) pages_[page].open = start_of(page);
}

void HistogramCopies::enter(int thread, std::span<int64_t> params, std::span<void*> buffers) {
  Thread& own = threads_[thread];
  if (histogram_.pages < 0) {
    buffers[histogram_.buffer] = taken_bytes_.fetch_add(page_bytes_) == 0 ? elements_ : new_copy(0, own);
    return;
  }
  own.table.assign(pages_.size(), schedule::cpu::missing_page);
  params[histogram_.page_bits] = page_bits_;
  buffers[histogram_.pages] = own.table.data();
}

void HistogramCopies::enter_alone(const Histogram& histogram, std::span<int64_t> params,
                                  std::span<void*> buffers) {
  static int64_t in_place = 0;
  if (histogram.pages < 0) return;
  params[histogram.page_bits] = one_page_bits;
  buffers[histogram.pages] = &in_place;
}

void HistogramCopies::update(int thread, int64_t offset, int64_t operand_bits) {
  static_assert(std::endian::native == std::endian::little);
  const int64_t number = offset >> page_bits_;
  Page& page = pages_[number];
  const Locked locked(page.lock);
  if (!page.open) page.open = new_copy(number, threads_[thread]);
  std::byte* const version = page.open;
  combine_(version + (offset - (number << page_bits_)) * element_bytes_,
           reinterpret_cast<const std::byte*>(&operand_bits), 1);
  page.updates += page.updates < std::numeric_limits<int32_t>::max();
  if (!repays_taking(page)) return;
  taken_bytes_.fetch_add(length_of(number) * element_bytes_, std::memory_order_relaxed);
  page.open = nullptr;
  page.updates = 0;
  threads_[thread].table[number] =
      (reinterpret_cast<intptr_t>(version) - reinterpret_cast<intptr_t>(start_of(number))) / element_bytes_;
}

bool HistogramCopies::repays_taking(const Page& page) const {
  const int64_t taken = taken_bytes_.load(std::memory_order_relaxed);
  return taken < most_bytes_ && (static_cast<double>(taken) < granted_bytes_ ||
                                 page.updates * threshold::page_bytes_for_a_locked_update() >= page_bytes_);
}

int64_t HistogramCopies::length_of(int64_t page) const {
  return std::min(int64_t{1} << page_bits_, count_ - (page << page_bits_));
}

// They lie a whole number of cache lines from the array, so no distance is `missing_page`.
std::byte* HistogramCopies::elements_of(const Copy& copy) const {
  return const_cast<std::byte*>(reinterpret_cast<const std::byte*>(&copy)) + cache_line +
         reinterpret_cast<uintptr_t>(elements_) % cache_line;
}

std::byte* HistogramCopies::new_copy(int64_t page, Thread& thread) {
  const auto bytes = static_cast<size_t>(page_bytes_ + 2 * cache_line);
  if (thread.room.size() < bytes) {
    // Each slab is twice as long as the last, up to an eighth of the array.
    const size_t copies =
        std::min(size_t{1} << std::min<size_t>(thread.slabs.size(), 30), pages_.size() / 8 + 1);
    void* start = thread.slabs.emplace_back(allocate_host(copies * bytes + cache_line)).get();
    size_t space = copies * bytes + cache_line;
    thread.room = {static_cast<std::byte*>(std::align(cache_line, copies * bytes, start, space)),
                   copies * bytes};
  }
  Copy* const copy = new (thread.room.data()) Copy;
  thread.room = thread.room.subspan(bytes);
  fill(elements_of(*copy), length_of(page) * element_bytes_, neutral_);
  copy->earlier = pages_[page].copies.exchange(copy);
  return elements_of(*copy);
}

void HistogramCopies::merge(Workers& workers) {
  const int64_t parts =
      std::clamp<int64_t>(taken_bytes_ / threshold::bytes_merged_by_a_thread(), 1, threshold::chunks());
  workers.run(parts, [&](int64_t part, int) {
    const int64_t end = count_ * (part + 1) / parts;
    for (int64_t first = count_ * part / parts; first < end;) {
      const int64_t page = first >> page_bits_;
      const int64_t skipped = (first - (page << page_bits_)) * element_bytes_;
      const int64_t length = std::min(end, (page + 1) << page_bits_) - first;
      for (const Copy* copy = pages_[page].copies; copy; copy = copy->earlier)
        combine_(start_of(page) + skipped, elements_of(*copy) + skipped, length);
      first += length;
    }
  });
}

}  // namespace qc::cpu
