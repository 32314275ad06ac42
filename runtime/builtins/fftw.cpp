// An array is transformed along one dimension after another. A thread copies a few lines to a strip in its
// cache, has FFTW transform each, and copies them back. FFTW finds that trick only when it may spend seconds
// on measuring, and without it takes several times as long.
//
// The transform of a real array is its own mirror image, conjugated. So the first pass keeps half of each
// line, the others skip the rest, and a last one fills that in.
#include "runtime/builtins/fftw.h"

#include <fftw3.h>

#include <algorithm>
#include <mutex>

#include "compiler/support/rounding.h"
#include "compiler/support/thresholds.h"
#include "runtime/builtins/elements.h"
#include "runtime/builtins/processors.h"
#include "runtime/core/host_memory.h"
#include "runtime/core/shared_library.h"

namespace qc {
namespace {

constexpr int64_t cache_line = 64;

std::mutex planner_mutex;  // FFTW may execute plans in several threads, but not make or destroy them.

// A bound on the numbers that FFTW allocates for its tables and buffers. It aborts if it cannot have them.
size_t workspace_items(size_t length) {
  // A large prime factor is transformed as a convolution of twice its length.
  size_t prime = length;
  for (size_t factor = 2; factor * factor <= prime;) prime % factor == 0 ? prime /= factor : ++factor;
  return 2 * length + 8 * prime + (size_t{1} << 20);
}

// FFTW's plan for one line, to another place. One of From and To may be Real, and the others are complex. The
// two precisions of FFTW differ only in their prefix and in the types that their pointers name.
template <class Real, class From, class To>
class LinePlan {
 public:
  LinePlan(int length, int sign, int threads, From* from, To* to) {
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    constexpr bool is_real = !std::is_same_v<From, To>;
    const std::string kind = !is_real ? "dft" : std::is_same_v<From, Real> ? "dft_r2c" : "dft_c2r";
    const std::string planner = "plan_" + kind + "_1d";
    const std::lock_guard lock(planner_mutex);
    require_room(threads * workspace_items(length) * 2 * sizeof(Real), "FFTW");
    execute_ = fftw<Execute>("execute_" + kind);
    destroy_ = fftw<void(void*)>("destroy_plan");
    plan_ = is_real ? fftw<void*(int, From*, To*, unsigned)>(planner)(length, from, to, flags)
                    : fftw<void*(int, From*, To*, int, unsigned)>(planner)(length, from, to, sign, flags);
    if (!plan_) fail("FFTW cannot transform a length of {}", length);
  }
  LinePlan(const LinePlan&) = delete;
  LinePlan& operator=(const LinePlan&) = delete;
  ~LinePlan() {
    const std::lock_guard lock(planner_mutex);
    destroy_(plan_);
  }

  // Both are aligned as those of the constructor were.
  void execute(From* from, To* to) const { execute_(plan_, from, to); }

 private:
  using Execute = void(void*, From*, To*);

  template <class Function>
  static Function* fftw(const std::string& name) {
    const std::string prefix = std::is_same_v<Real, float> ? "fftwf" : "fftw";
    static const SharedLibrary library = SharedLibrary::plugin(prefix);
    return library.get<Function>((prefix + "_" + name).c_str());
  }

  Execute* execute_ = nullptr;
  void (*destroy_)(void*) = nullptr;
  void* plan_ = nullptr;
};

// The lines of an array that is seen as [before, length, stride]. Of every `period` lines that start side by
// side, the first `wanted` are transformed.
struct Lines {
  int64_t before, length, stride;
  int64_t period, wanted;
  int64_t spectrum_extent = length;  // Of the complex array, if the other is real.
};

// Item k of line i is at k * along + i * across.
template <class T>
struct Sheet {
  T* items;
  int64_t along, across;
};

template <class From, class To, class Change>
void copy_lines(Sheet<From> from, Sheet<To> to, int64_t lines, int64_t length, Change change) {
  constexpr int64_t rows_ahead = 12;
  constexpr int64_t items_in_a_line = cache_line / sizeof(To);
  if (from.along == 1 && to.along == 1) {
    for (int64_t i = 0; i < lines; ++i)
      std::transform(from.items + i * from.across, from.items + i * from.across + length,
                     to.items + i * to.across, change);
    return;
  }
  for (int64_t k = 0; k < length; ++k) {
    // Processors do not foresee steps so long.
    const int64_t ahead = std::min(k + rows_ahead, length - 1);
    for (int64_t i = 0; i < lines; i += items_in_a_line) {
      __builtin_prefetch(from.along == 1 ? to.items + ahead * to.along + i
                                         : from.items + ahead * from.along + i);
    }
    for (int64_t i = 0; i < lines; ++i)
      to.items[k * to.along + i * to.across] = change(from.items[k * from.along + i * from.across]);
  }
}

// `from` may be `to`. The spectrum of a real line is written, or read, only up to the middle.
template <class Real, class From, class To>
void transform_lines(const cpu::Team& threads, const From* from, To* to, const Lines& lines, int sign) {
  using Complex = std::complex<Real>;
  constexpr bool reads_reals = std::is_same_v<From, Real>;
  constexpr bool writes_reals = std::is_same_v<To, Real>;
  constexpr int64_t item_bytes = sizeof(Complex);
  const int64_t length = lines.length;
  const bool are_rows = lines.stride == 1;
  // An odd number of cache lines, so that the lines of a strip do not crowd one set of the cache.
  const int64_t pitch = (divide_up(length * item_bytes, cache_line) | 1) * cache_line / item_bytes;
  // Lines come in runs that are evenly spaced, and a run is cut into strips.
  const int64_t run_length = are_rows ? lines.before : lines.wanted;
  const int64_t runs_across = are_rows ? 1 : lines.stride / lines.period;
  const int64_t fitting = threshold::fourier_strip_bytes() / (pitch * item_bytes) / (are_rows ? 32 : 1);
  const int64_t width = std::min(
      run_length, are_rows ? std::max<int64_t>(fitting, 1) : std::clamp<int64_t>(fitting / 8 * 8, 8, 32));
  const int64_t strips_in_a_run = divide_up(run_length, width);
  const int64_t strips = (are_rows ? 1 : lines.before) * runs_across * strips_in_a_run;

  std::vector<std::shared_ptr<std::byte>> memory(std::min<int64_t>(threads.size(), strips));
  for (std::shared_ptr<std::byte>& own : memory) own = allocate_host((width + 1) * pitch * item_bytes);
  // Each line is transformed into the place of the one before.
  const auto place = [&](int thread, int64_t line) {
    return memory[thread].get() + line * pitch * item_bytes;
  };
  const auto output = [&](int thread, int64_t line) { return reinterpret_cast<To*>(place(thread, line)); };
  const auto input = [&](int thread, int64_t line) {
    return reinterpret_cast<From*>(place(thread, line + 1));
  };
  const LinePlan<Real, From, To> plan(static_cast<int>(length), sign, static_cast<int>(memory.size()),
                                      input(0, 0), output(0, 0));
  const auto scale = static_cast<Real>(sign == FFTW_FORWARD ? 1 : 1.0 / static_cast<double>(length));
  // FFTW's transform of reals is always the forward one.
  const Real imaginary_scale = reads_reals && sign != FFTW_FORWARD ? -scale : scale;
  const auto scaled = [scale, imaginary_scale]<class Item>(const Item& item) {
    if constexpr (std::is_same_v<Item, Real>) {
      return scale * item;
    } else {
      return Complex(scale * item.real(), imaginary_scale * item.imag());
    }
  };
  const int64_t half = length / 2 + 1;
  threads.run(strips, [&](int64_t strip, int thread) {
    const int64_t run = strip / strips_in_a_run;
    const int64_t first = strip % strips_in_a_run * width;
    const int64_t count = std::min(width, run_length - first);
    const auto sheet = [&]<class Item>(Item* items, int64_t extent) {
      const int64_t across = are_rows ? extent : 1;
      const int64_t start = run / runs_across * extent * lines.stride + run % runs_across * lines.period;
      return Sheet<Item>{items + start + first * across, lines.stride, across};
    };
    copy_lines<const From, From>(sheet(from, writes_reals ? lines.spectrum_extent : length),
                                 {input(thread, 0), 1, reads_reals ? 2 * pitch : pitch}, count,
                                 writes_reals ? half : length, std::identity());
    for (int64_t i = 0; i < count; ++i) plan.execute(input(thread, i), output(thread, i));
    copy_lines<To, To>({output(thread, 0), 1, writes_reals ? 2 * pitch : pitch},
                       sheet(to, reads_reals ? lines.spectrum_extent : length), count,
                       reads_reals ? half : length, scaled);
  });
}

// Fills in the second half of dimension `last`, from the first half at the opposite frequencies.
template <class Complex>
void mirror_half(const cpu::Team& threads, Array& array, int first, int last) {
  const Shape shape = visible_shape(array);
  const Shape view = shape_around(array, last);
  const int64_t length = view[1];
  const int64_t channels = view[2];
  Complex* const items = writable_samples<Complex>(array).data();
  const int64_t rows_at_once = threshold::large_count() / (length * channels) + 1;
  threads.run(divide_up(view[0], rows_at_once), [&](int64_t chunk, int) {
    for (int64_t row = chunk * rows_at_once; row < std::min(view[0], (chunk + 1) * rows_at_once); ++row) {
      int64_t opposite = 0;
      int64_t step = 1;
      for (int d = last - 1; d >= 0; step *= shape[d--]) {
        const int64_t index = row / step % shape[d];
        opposite += step * (d >= first && index > 0 ? shape[d] - index : index);
      }
      for (int64_t c = 0; c < channels; ++c) {
        const Complex* from = items + (opposite * length + (length - 1) / 2) * channels + c;
        Complex* to = items + (row * length + length / 2 + 1) * channels + c;
        for (int64_t k = length / 2 + 1; k < length; ++k, from -= channels, to += channels)
          *to = {from->real(), 0 - from->imag()};
      }
    }
  });
}

template <class Real>
ArrayPtr transform_with(Context& context, const ArrayPtr& given, const Transform& transform) {
  using Complex = std::complex<Real>;
  Array& input = *given;
  const Shape shape = visible_shape(input);
  int last = transform.first + transform.count - 1;
  while (last >= transform.first && shape[last] == 1) --last;
  if (last < transform.first) return transform.may_overwrite ? given : converted(input, transform.type);

  const cpu::Team threads = host_team(context, input.count());
  const bool is_halved = !is_complex(input.type()) && input.count() >= threshold::large_count();
  const Type read_type = is_halved ? real_type(transform.type) : transform.type;
  ArrayPtr copy = transform.may_overwrite ? given : nullptr;
  if (input.type() != read_type) copy = converted(input, read_type);
  Array& source = copy ? *copy : input;
  ArrayPtr result = copy && !is_halved ? copy : std::make_shared<Array>(transform.type, input.shape());
  Complex* const to = writable_samples<Complex>(*result).data();

  const Shape view = shape_around(input, last);
  const Lines innermost{view[0], view[1], view[2], view[2], view[2]};
  if (is_halved) {
    transform_lines<Real>(threads, samples<Real>(source).data(), to, innermost, transform.sign);
  } else {
    transform_lines<Real>(threads, samples<Complex>(source).data(), to, innermost, transform.sign);
  }
  for (int d = last - 1; d >= transform.first; --d) {
    const Shape around = shape_around(input, d);
    Lines lines{around[0], around[1], around[2], around[2], around[2]};
    if (is_halved) lines.period = view[1] * view[2];
    if (is_halved) lines.wanted = (view[1] / 2 + 1) * view[2];
    if (lines.length > 1) transform_lines<Real>(threads, to, to, lines, transform.sign);
  }
  if (is_halved) mirror_half<Complex>(threads, *result, transform.first, last);
  return result;
}

template <class Real>
void transform_real_rows(Context& context, Array& from, Array& to) {
  using Complex = std::complex<Real>;
  const bool is_forward = is_complex(to.type());
  const Array& reals = is_forward ? from : to;
  const int64_t length = reals.shape()[reals.rank() - 1];
  const Lines rows{reals.count() / length, length, 1, 1, 1, length / 2 + 1};
  const cpu::Team threads = host_team(context, reals.count());
  if (is_forward) {
    transform_lines<Real>(threads, samples<Real>(from).data(), writable_samples<Complex>(to).data(), rows,
                          FFTW_FORWARD);
  } else {
    transform_lines<Real>(threads, samples<Complex>(from).data(), writable_samples<Real>(to).data(), rows,
                          FFTW_BACKWARD);
  }
}

}  // namespace

ArrayPtr transform_on_host(Context& context, const ArrayPtr& input, const Transform& transform) {
  return (transform.type == Type::C32 ? transform_with<float> : transform_with<double>)(context, input,
                                                                                        transform);
}

void transform_real_rows_on_host(Context& context, Array& from, Array& to) {
  (real_type(to.type()) == Type::F32 ? transform_real_rows<float> : transform_real_rows<double>)(context,
                                                                                                 from, to);
}

}  // namespace qc
