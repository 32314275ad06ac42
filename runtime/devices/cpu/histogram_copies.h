// The copies through which the threads of one launch update a histogram; see compiler/schedule/cpu/scatter.h.
//
// Each page has one open version, which any thread may update under the page's lock. At first that is the
// array itself. Once the updates of a page are likely to repay a copy, the thread that makes one takes the
// open version for itself, and from then on updates it with plain stores. If another thread comes to the
// page, it opens a new version, full of neutral elements. At the end all versions are merged into the array.
//
// So where threads keep to their own parts, as in a splat or a forward warp, they write in place and only the
// seams are copied. Where all hit the same bins, each gets a copy. And where a few updates are strewn over a
// huge array, or the copies have reached their limit, the updates stay under the locks.
#pragma once

#include <atomic>

#include "compiler/schedule/cpu/scatter.h"
#include "runtime/core/array.h"
#include "runtime/devices/cpu/workers.h"

namespace qc::cpu {

class HistogramCopies {
 public:
  HistogramCopies(const schedule::cpu::Histogram& histogram, Array& array, int threads, double positions);

  // Puts what the kernel needs among a thread's arguments, before its first chunk.
  void enter(int thread, std::span<int64_t> params, std::span<void*> buffers);
  // The same for a thread that has all of the array, or all of the rows that it updates, to itself.
  static void enter_alone(const schedule::cpu::Histogram& histogram, std::span<int64_t> params,
                          std::span<void*> buffers);

  int miss_site() const { return histogram_.miss; }
  // An update of a page that is missing from the thread's table.
  void update(int thread, int64_t offset, int64_t operand_bits);

  void merge(Workers& workers);

 private:
  using Combine = void (*)(std::byte* into, const std::byte* from, int64_t count);

  // The line before a copy's elements.
  struct Copy {
    const Copy* earlier;
  };

  struct Page {
    std::atomic_flag lock;
    int32_t updates = 0;  // Of the open version.
    std::byte* open = nullptr;
    std::atomic<const Copy*> copies = nullptr;
  };

  struct alignas(64) Thread {
    std::vector<int64_t> table;
    std::vector<std::shared_ptr<std::byte>> slabs;
    std::span<std::byte> room;  // What is left of the last slab.
  };

  std::byte* start_of(int64_t page) const { return elements_ + (page << page_bits_) * element_bytes_; }
  int64_t length_of(int64_t page) const;
  std::byte* elements_of(const Copy& copy) const;
  std::byte* new_copy(int64_t page, Thread& thread);
  bool repays_taking(const Page& page) const;

  schedule::cpu::Histogram histogram_;
  std::byte* elements_;
  int64_t count_;
  int64_t element_bytes_;
  int page_bits_;
  int64_t page_bytes_;
  Number neutral_;
  Combine combine_;
  double granted_bytes_;  // So much is taken at the first touch,
  int64_t most_bytes_;    // and so much in all.
  std::atomic<int64_t> taken_bytes_ = 0;
  std::vector<Page> pages_;
  std::vector<Thread> threads_;
};

}  // namespace qc::cpu
